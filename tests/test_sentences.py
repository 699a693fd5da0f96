"""Search by sentence."""

import numpy as np
import pytest
from footage import assert_found, at_frames

import vidspot
from vidspot import Detector, InputError, Moment
from vidspot.demo.farm import Farm

TRACTOR_FRAME = Farm(1, "ccTccc").tractor_frames[0]


def spanned(moments, frames):
    return [any(moment.frame <= frame < moment.end_frame for moment in moments) for frame in frames]


@pytest.mark.parametrize("text", ["a red tractor", "ein roter Traktor", "un tracteur rouge"])
def test_a_sentence_in_any_language(farm, text):
    [found] = vidspot.find(farm[0], text=text)
    assert found.label == text
    assert spanned([found], [TRACTOR_FRAME, *farm[1]]) == [True] + [False] * 5


def test_what_is_absent_is_not_found(farm):
    texts = ["a golf swing", "someone at the whiteboard", "a dog", "a red car", "a horse jumping"]
    assert not vidspot.find(farm[0], text=texts)
    assert [row.match for row in vidspot.rank(farm[0], text=texts)] == [False] * len(texts)


def test_several_sentences_saved_and_ranked(farm, tmp_path, decoded):
    texts = ["a cow", "a red tractor"]
    found = vidspot.find(farm[0], text=texts)
    assert (
        spanned(found.filter(lambda moment: moment.label == "a cow"), [TRACTOR_FRAME, *farm[1]]) == [False] + [True] * 5
    )
    decoded.clear()
    vidspot.learn(text=texts).save(tmp_path / "words.vidspot")
    detector = Detector.load(tmp_path / "words.vidspot")
    assert detector.find(farm[0]) == found
    [tractor] = detector.rank(farm[0]).filter(lambda row: row.label == texts[1])
    assert abs(tractor.best_time_seconds - TRACTOR_FRAME / 25) <= 1.5
    assert not decoded


@pytest.mark.parametrize("text", ["a cow", "a submarine"])
def test_marks_keep_their_shape_and_their_finds_whatever_the_sentence(farm, text):
    found = vidspot.find(farm[0], at=at_frames(farm[1][:2]), text=text)
    assert {(moment.label, moment.is_span) for moment in found} == {(text, False)}
    assert_found(found, farm[1], 5)


def test_a_counter_example_takes_a_sentences_find_away(farm):
    counter = Moment(farm[0], frame=TRACTOR_FRAME, match=False)
    assert not vidspot.find(farm[0], text="a red tractor", like=counter)


@pytest.mark.parametrize(("text", "cause"), [(" ", "is empty"), ("a cow and " * 30, "is too long")])
def test_a_sentence_that_cannot_be_read(farm, text, cause):
    with pytest.raises(InputError, match=cause):
        vidspot.find(farm[0], text=text)


def test_the_int8_graphs_agree_with_transformers(farm):
    import torch
    from sentencepiece import SentencePieceProcessor
    from transformers import SiglipConfig, SiglipModel

    from vidspot.features import MEANING, meaning, sentences
    from vidspot.features.models import weights_of

    config = SiglipConfig(text_config={"vocab_size": 256000})
    model = SiglipModel.from_pretrained(weights_of(meaning.REPOSITORY).parent, config=config).eval()
    frames, texts = np.array([farm[1][0], TRACTOR_FRAME]), ["a cow", "a red tractor"]
    pictures = [picture for _, picture in vidspot.Video(farm[0]).thumbnails(frames, MEANING.side)]
    tokens = SentencePieceProcessor(model_file=str(weights_of(meaning.REPOSITORY, "tokenizer.model"))).encode(texts)
    with torch.inference_mode():
        true = model(
            torch.tensor([([*each, 1] + [0] * 64)[:64] for each in tokens]),
            torch.from_numpy(np.array(pictures) / 127.5 - 1).float().permute(0, 3, 1, 2),
        )
    meanings, vectors = MEANING.compute(pictures), sentences.embed(texts)
    assert (meanings * true.image_embeds.numpy()).sum(1).min() > 0.98
    assert (vectors * true.text_embeds.numpy()).sum(1).min() > 0.99
    assert sentences.logits(meanings, vectors) == pytest.approx(true.logits_per_image.numpy(), abs=1)
