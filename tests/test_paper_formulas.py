"""The papers' formulas, each against its definition."""

import numpy as np
import pytest
import python_speech_features as speech
from footage import backdrop, tones
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import norm

import vidspot
from vidspot import InputError
from vidspot.features.backbone import PAPERS_BACKBONES, load_backbone
from vidspot.features.mfcc import mfcc
from vidspot.papers import baselines
from vidspot.papers.catalogue import method_of
from vidspot.papers.chi_square import chi_square
from vidspot.papers.clusters import clusters_of
from vidspot.papers.mediamill.codings import learn_differences, learn_fisher, rooted
from vidspot.papers.mediamill.story import learn_story, terms_of
from vidspot.papers.shuffle import shuffled
from vidspot.papers.ufskfe import distances, fuse, quality_limit


def test_distances_fusion_and_the_quality_check():
    frames, examples = np.array([[1, 1], [4, 5]], np.uint8), np.array([[1, 1]], np.uint8)
    assert [distances(frames, examples, norm).tolist() for norm in ("l1", "l2")] == [[[0], [7]], [[0], [5]]]
    assert fuse([np.array([0, 5, 10.0]), np.array([2, 0, 1.0])], [0.4, 0.6]) == pytest.approx([0.6, 0.2, 0.7])
    assert fuse([np.zeros(2), np.array([1, 2.0])], [0.4, 0.6]) == pytest.approx([0.3, 0.6])
    assert fuse([np.array([3, 4.0]), np.array([2, 0.0])], [0.5, 0.5], "l2") == pytest.approx([1, 0.5])
    assert quality_limit(np.array([[0], [1]]), np.array([1, 2, 9.0]), 3) == 2
    assert quality_limit(np.array([[0], [1], [5]]), np.array([1.0]), 3) == pytest.approx(2 + 3 * 2**0.5)


def test_ssim_of_one_window():
    a, b = np.random.default_rng(0).integers(0, 256, (2, 11, 11), np.uint8)
    b = a // 2 + b // 4
    weights = np.outer(*[norm.pdf(np.arange(-5, 6), scale=1.5)] * 2).ravel()
    (va, both), (_, vb) = np.cov(a.ravel() / 255, b.ravel() / 255, aweights=weights, ddof=0)
    ma, mb = (np.average(each.ravel() / 255, weights=weights) for each in (a, b))
    assert baselines.ssim(a, b) == pytest.approx(
        (2 * ma * mb + 1e-4) * (2 * both + 9e-4) / (ma**2 + mb**2 + 1e-4) / (va + vb + 9e-4)
    )


def test_surf_describes_a_blob_wherever_it_is():
    def blob(x, y):
        spot = 200 * np.exp(-((np.arange(224)[:, None] - y) ** 2 + (np.arange(224) - x) ** 2) / 24)
        return baselines.surf(np.dstack([spot] * 3).astype(np.uint8))

    assert blob(100, 90).shape == (500, 64)
    assert blob(100, 90)[0] @ blob(130, 140)[0] == pytest.approx(1, abs=1e-3)
    assert not blob(100, 90)[50:].any()


@pytest.mark.parametrize(
    ("name", "size"),
    list(zip(PAPERS_BACKBONES, [4096, 4096, 4096, 1024, 1920, 512, 2048, 2048, 2048, 2048, 1536, 4032], strict=True)),
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_each_backbone_gives_the_layer_before_its_last(name, size):
    """With random weights, since most of the real ones cannot be fetched where the tests run."""
    feature, weights, _ = load_backbone.__wrapped__(name, is_trained=False)
    assert feature.compute([backdrop(0, feature.side, feature.side)]).shape == (1, size)
    assert weights.shape == (1000, size)


def test_mfcc_is_the_standard_one():
    samples = tones([(0.1, 0.1, 900)], 0.4)[:16_000]
    cepstra = speech.mfcc(samples)[:-1]  # It pads a last window.
    expected = np.hstack([cepstra, speech.delta(cepstra, 2), speech.delta(speech.delta(cepstra, 2), 2)])
    assert np.abs(mfcc(samples) - expected).max() < 1e-3
    assert np.isfinite(mfcc(np.zeros(800))).all()


def test_fisher_vectors_stream():
    random = np.random.default_rng(0)
    fisher = learn_fisher(random.normal(size=(300, 8)) + 3 * random.integers(3, size=(300, 1)), 3, halves=True)
    vectors = random.normal(2, 2, (50, 8))
    z = (((vectors - fisher.centre) @ fisher.axes)[:, None] - fisher.means) / fisher.deviations
    posteriors = fisher.weights * (norm.pdf(z) / fisher.deviations).prod(2)
    weights = (posteriors / posteriors.sum(1, keepdims=True) / 50 / np.sqrt(fisher.weights))[..., None]
    expected = rooted(np.append((weights * z).sum(0), (weights * (z**2 - 1)).sum(0) / 2**0.5))
    assert fisher.encode(map(fisher.moments, np.split(vectors, [7]))) == pytest.approx(expected, abs=1e-3)
    assert len(expected) == 2 * 3 * 4


def test_difference_coding():
    coder = learn_differences(np.array([[0, 1], [0, -1], [0, 1], [0, -1], [50, 2], [50, -2.0]]), 2)
    code = coder.encode(np.array([[1, 0], [50, -4.0]])).reshape(2, 2)[np.argsort(coder.centres[:, 0])]
    assert code.ravel() == pytest.approx(
        rooted(np.array([1 / (2 / 3) ** 0.5, 0, 0, -4 / 2 / (1 / 3) ** 0.5]) / 2), abs=1e-3
    )


def test_videostory_lowers_its_loss_and_predicts_terms():
    texts = ["Attempting a bike trick", "a man on a bike", "a dog is barking", "dogs doing tricks"] * 5
    random = np.random.default_rng(0)
    looks = random.normal(size=(4, 30))
    story, losses = learn_story(np.tile(looks, (5, 1)) + random.normal(0, 0.2, (20, 30)), texts, 256, 1e-3)
    assert terms_of(texts[0]) == ["attempt", "bike", "trick"]
    assert (np.diff(losses) <= 1e-12).all()
    assert losses[-1] < losses[0]
    assert [story.cosines(looks, text).argmax() for text in ("bike tricks", "barks")] == [0, 2]


def test_chi_square_on_sparse_histograms():
    random = np.random.default_rng(0)
    counts = random.integers(0, 3, (9, 4, 12)) * random.integers(0, 2, (9, 4, 12)) + np.eye(12)[0]
    shares, weights = (counts / counts.sum(2, keepdims=True)).astype(np.float32), np.array([1, 2, 0.5, 3])
    a, b = shares[:4, None], shares[4:]
    expected = ((a - b) ** 2 / np.maximum(a + b, 1e-12)).sum(3) / 2 @ weights
    assert chi_square(*(csr_array(each.reshape(-1, 48)) for each in (a, b)), weights) == pytest.approx(
        expected, abs=1e-5
    )


def test_clusters_nest_and_follow_the_points():
    random = np.random.default_rng(0)
    groups = random.integers(4, size=3500)
    levels = clusters_of(
        random.normal(0, 0.03, (3500, 3)) + np.array([[0, 0, 0], [1, 0, 0], [0, 0, 5], [0, 1, 5]])[groups], [1, 2, 4]
    )
    assert [sorted(sorted(set(groups[cluster].tolist())) for cluster in level) for level in levels] == [
        [[0, 1, 2, 3]],
        [[0, 1], [2, 3]],
        [[0], [1], [2], [3]],
    ]


def test_roll_bind_promote_and_subsample(tmp_path):
    counts = {
        "top": 0,
        "snake": 300,
        "mamba": 300,
        "green mamba": 4000,
        "fish": 10,
        "cod": 900,
        "eel": 900,
        "dodo": 150,
    }
    (tmp_path / "c.csv").write_text("My classes\n\nID;Images\n" + "".join(f"{k};{n}\n" for k, n in counts.items()))
    pairs = "snake,top\nmamba,Snake\ngreen mamba,mamba\nfish,top\ncod,fish\neel,fish\ndodo,top\nghost,snake"
    (tmp_path / "p.txt").write_text(f"child,parent\n{pairs}")
    merged = vidspot.shuffle(tmp_path / "c.csv", tmp_path / "p.txt", output=tmp_path / "out.csv")
    assert {each.name: (each.images, sum(each.kept.values()), sorted(each.kept)) for each in merged} == {
        "snake": (4600, 2000, ["green mamba", "mamba", "snake"]),
        "fish": (1810, 1810, ["cod", "eel", "fish"]),
        "top": (150, 150, ["dodo"]),
    }
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 4
    for text, cause in ("top snake\nsnake top", "its own ancestor"), ("top snake\nfish\n", "row 2: is not a parent"):
        (tmp_path / "p.txt").write_text(text)
        with pytest.raises(InputError, match=cause):
            vidspot.shuffle(tmp_path / "c.csv", tmp_path / "p.txt")


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 99)), min_size=1, max_size=30))
def test_a_shuffle_loses_no_image_and_leaves_no_small_class_but_the_root(nodes):
    images = {str(number): count for number, (count, _) in enumerate(nodes)}
    merged = shuffled(images, {str(n): str(pick % n) for n, (_, pick) in enumerate(nodes) if n}, 50, 10, 30)
    assert sorted(name for each in merged for name in each.kept) == sorted(name for name in images if images[name])
    assert sum(each.images for each in merged) == sum(images.values())
    assert all(each.images >= 10 or each.name == "0" for each in merged)
    assert all(sum(each.kept.values()) == min(each.images, 30) for each in merged)


@pytest.mark.parametrize(
    "pairs",
    [
        "animal dog\ndog pug\n",
        "animal\tdog\rdog\tpug",
        "child parent\ndog animal\npug dog\n",
        "Our three breeds\n\nchild parent\ndog animal\npug dog\n",
        "Our breeds\r\n\r\nNote;Child;Parent\r\nbig;Dog;Animal\r\n;;\r\n;Pug;Dog\r\n",
    ],
)
def test_a_hierarchy_as_people_save_it(tmp_path, pairs):
    (tmp_path / "classes.csv").write_text("Name;Images;Class\nBeast;50;animal\nHound;40;dog\nLapdog;3;pug\nTotal;93;")
    (tmp_path / "pairs.txt").write_bytes(pairs.encode())
    merged = vidspot.shuffle(tmp_path / "classes.csv", tmp_path / "pairs.txt")
    assert [(each.name, each.kept) for each in merged] == [("animal", {"animal": 50, "dog": 40, "pug": 3})]


def test_the_shuffle_of_imagenet_is_near_the_published_one(corpus):
    merged = vidspot.shuffle(corpus / "imagenet/classes.csv", corpus / "imagenet/parent_child.txt")
    assert len(merged) == pytest.approx(12_988, rel=0.015)
    assert sum(sum(each.kept.values()) for each in merged) == pytest.approx(13.6e6, rel=0.015)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bow:wrds=3", "no option 'wrds'; it has: background"),
        ("bow:words=0", "words must be from 1"),
        ("bow:overlap=nan", "overlap must be from 0"),
        ("bow:words=many", "must be a whole number"),
        ("bow:backbone=resnet50", "ufskfe or mediamill"),
        ("ufskfe:distance=sift", "one of fused, deep"),
        ("ufskfe:sobel", "name=value"),
        ("default:words=3", "no options"),
    ],
)
def test_a_wrong_option(text, cause):
    with pytest.raises(InputError, match=cause):
        method_of(text)
