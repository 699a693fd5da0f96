"""Dense trajectories, against a plain version of their definition and against known motion."""

import cv2
import numpy as np
import pytest

from vidspot import InputError
from vidspot.features.trajectories import DESCRIPTORS
from vidspot.features.trajectories.extraction import dense_trajectories, pyramid, steps_between
from vidspot.features.trajectories.text import read_tracks


def drifting(count, right, down, width=64, height=48):
    noise = np.random.default_rng(0).integers(0, 256, (80, 80), np.uint8)
    texture = cv2.cvtColor(cv2.resize(noise, (400, 400), interpolation=cv2.INTER_CUBIC), cv2.COLOR_GRAY2RGB)
    return [texture[150 - down * n :, 150 - right * n :][:height, :width].copy() for n in range(count)]


def tracks_of(pictures):
    return np.concatenate(list(dense_trajectories(pictures, range(len(pictures)))))


def plain_histograms(grey, flow, x, y):
    """HOG, HOF, MBHx and MBHy of one patch, pixel by pixel."""

    def gradient(field):
        padded = np.pad(field.astype(float), 1, mode="reflect")
        return padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]

    left, top = np.clip(x - 16, 0, grey.shape[1] - 32), np.clip(y - 16, 0, grey.shape[0] - 32)
    for kind, (dx, dy) in enumerate(
        [gradient(grey), flow.transpose(2, 0, 1), gradient(flow[..., 0]), gradient(flow[..., 1])]
    ):
        cells = []
        for column, row in (0, 0), (0, 16), (16, 0), (16, 16):
            part = np.s_[top + row : top + row + 16, left + column : left + column + 16]
            sizes, places = np.hypot(dx[part], dy[part]).ravel(), np.arctan2(dy[part], dx[part]).ravel() / np.pi * 4 % 8
            is_still = (sizes <= 0.4) & (kind == 1)
            shares = np.maximum(1 - np.abs((places[:, None] - np.arange(8) + 4) % 8 - 4), 0)
            cells += [*(sizes * ~is_still) @ shares, *([is_still.sum()] if kind == 1 else [])]
        yield np.sqrt((np.array(cells) + 0.05) / (np.array(cells) + 0.05).sum())


def plain_tracks(pictures, level):
    levels, scale, live = [pyramid(picture) for picture in pictures], 2 ** (level / 2), []
    for frame in range(1, len(pictures)):
        grey, flow = levels[frame - 1][level], steps_between(levels[frame - 1], levels[frame])[level].flow
        (height, width), corners = grey.shape, cv2.cornerMinEigenVal(grey, 3)
        taken = {(int(track[-1][0] // 5), int(track[-1][1] // 5)) for track, _ in live}
        for column, row in np.ndindex(width // 5, height // 5):
            if (column, row) not in taken and corners[5 * row + 2, 5 * column + 2] > 0.001 * corners.max():
                live.append(([np.float32([5 * column + 2, 5 * row + 2])], []))
        for track, seen in live:
            x, y = np.minimum(np.rint(track[-1]).astype(int), [width - 1, height - 1])
            track.append(track[-1] + flow[y, x])
            seen.append((grey, flow, x, y))
        live = [each for each in live if 0 < each[0][-1][0] < width and 0 < each[0][-1][1] < height]
        for track, seen in (each for each in live if len(each[0]) == 16):
            points = scale * np.array(track)
            length = (steps := np.linalg.norm(np.diff(points, axis=0), axis=1)).sum()
            if 3**0.5 <= points.std(0).max() <= 50 and not (steps.max() > 20 and steps.max() > 0.7 * length):
                kinds = zip(*(plain_histograms(*each) for each in seen), strict=True)
                histograms = np.concatenate([np.reshape(each, (3, 5, -1)).mean(1).ravel() for each in kinds])
                head = [
                    frame,
                    *points.mean(0),
                    *points.std(0),
                    length,
                    scale,
                    *points.mean(0) / (64, 48),
                    (frame - 7.5) / len(pictures),
                ]
                yield [*head, *np.diff(points, axis=0).ravel() / length, *histograms]
        live = [each for each in live if len(each[0]) < 16]


def test_the_fast_loops_agree_with_the_definition():
    pictures = drifting(18, 1, -1)
    for picture in pictures:
        picture[:, 44:] = pictures[0][:, 44:]  # A part that stands still, and a boundary for MBH.
    fast = tracks_of(pictures)
    plain = np.array([*plain_tracks(pictures, 0), *plain_tracks(pictures, 1)])
    assert len(fast) == len(plain) > 30
    assert len(set(fast[:, 6])) == 2
    nearest = np.abs(fast[:, None, :7] - plain[:, :7]).sum(2).argmin(1)
    assert len(set(nearest)) == len(plain)
    assert np.abs(fast - plain[nearest]).max() < 0.02


@pytest.mark.parametrize(("right", "down", "direction"), [(2, 0, 0), (1, 1, 1), (0, -2, 6)])
def test_known_motion(right, down, direction):
    tracks, speed = tracks_of(drifting(20, right, down, 128, 96)), np.hypot(right, down)
    finest = tracks[tracks[:, 6] == 1]
    assert len(finest) > 200
    assert np.median(tracks[:, 5]) == pytest.approx(15 * speed, rel=0.05)
    assert np.median(finest[:, DESCRIPTORS["shape"]].reshape(-1, 2), axis=0) * 15 * speed == pytest.approx(
        [right, down], abs=0.05
    )
    assert finest[:, DESCRIPTORS["hof"]].reshape(-1, 9).mean(0).argmax() == direction


@pytest.mark.parametrize("pictures", [drifting(20, 0, 0), drifting(15, 2, 0), drifting(20, 1, 0, 31, 31)])
def test_no_motion_too_few_frames_or_too_small_a_picture_gives_no_tracks(pictures):
    assert not len(tracks_of(pictures))


def test_the_original_text_files_are_read_in_pieces(tmp_path):
    tracks, path = np.random.default_rng(0).random((2100, 436), np.float32).round(6), tmp_path / "a.txt"
    tracks[:, 0] = 15 + np.arange(len(tracks)) // 100
    np.savetxt(path, tracks, "%f", "\t", "\t\r\n")
    pieces = list(read_tracks(path))
    assert len(pieces) == 2
    assert np.abs(np.concatenate(pieces) - tracks).max() < 1e-6
    lines = path.read_text().splitlines()
    for last, cause in (lines[5][:900], "is not a trajectory"), (lines[5], "its frame is before"):
        path.write_text("\n".join([*lines[:150], "", last]))
        with pytest.raises(InputError, match=f"a.txt, row 152: {cause}"):
            list(read_tracks(path))
