"""Sentences as vectors, to set against `meaning`."""

import io
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
import xxhash
from safetensors import safe_open

from vidspot import progress
from vidspot.cores import parallel_map
from vidspot.errors import InputError
from vidspot.features.feature import Floats, unit
from vidspot.features.meaning import REPOSITORY
from vidspot.features.models import check_digest, models_folder, weights_of
from vidspot.features.runtime import session_of
from vidspot.files import write_bytes

if TYPE_CHECKING:
    from onnx import ModelProto

_KEY = "siglip2-base-sentence-1"
_TOKENIZER_SHA256 = "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2"
_TOKENS, _END, _PADDING = 64, 1, 0
_LOGIT_SCALE, _LOGIT_BIAS = 112.67, -16.77
"""The model's own."""
_SENTENCES_AT_ONCE = 16


def logits(meanings: Floats, sentences: Floats) -> Floats:
    """(frames, sentences): the model's log-odds that the sentence is the frame's caption."""
    return np.asarray(_LOGIT_SCALE * meanings.astype(np.float32) @ sentences.astype(np.float32).T + _LOGIT_BIAS)


def embed(sentences: Sequence[str]) -> Floats:
    """Unit vectors."""
    from sentencepiece import SentencePieceProcessor

    tokenizer_path = weights_of(REPOSITORY, "tokenizer.model")
    check_digest(tokenizer_path, _TOKENIZER_SHA256, REPOSITORY)
    # The model was trained on lower case, and on sentences padded to one length.
    spelled = SentencePieceProcessor(model_proto=tokenizer_path.read_bytes()).encode([s.lower() for s in sentences])
    for sentence, tokens in zip(sentences, spelled, strict=True):
        if len(tokens) >= _TOKENS:
            raise InputError(f"the sentence {sentence[:40]!r}... is too long; the model reads about 50 words")
    session = session_of(_KEY, _build_graph)
    table = safe_open(weights_of(REPOSITORY), "numpy").get_slice("text_model.embeddings.token_embedding.weight")

    def vector_of(tokens: list[int]) -> Floats:
        words = np.array([table[token] for token in [*tokens, _END, *[_PADDING] * _TOKENS][:_TOKENS]])
        return np.asarray(session.run(None, {"words": words[None]})[0].ravel())

    return unit(np.array(parallel_map(vector_of, spelled))).astype(np.float16)


def everyday() -> Floats:
    """The vectors of everyday.txt: things that any footage may show. They are worked out once and kept."""
    text = files(__package__).joinpath("everyday.txt").read_text("utf-8")
    path = models_folder() / f"{_KEY}-{xxhash.xxh3_64_hexdigest(text.encode())}.npy"
    if not path.is_file():
        lines = (line for line in text.splitlines() if line and not line.startswith("#"))
        sentences, vectors = [sentence.strip() for line in lines for sentence in line.split(";")], list[Floats]()
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            vectors += list(embed(sentences[start : start + _SENTENCES_AT_ONCE]))
            progress.report("Preparing to read sentences, once", len(vectors), len(sentences))
        np.save(content := io.BytesIO(), vectors)
        write_bytes(path, content.getvalue())
    return np.asarray(np.load(path))


def _build_graph() -> "ModelProto":
    from vidspot.features.siglip import build_sentence_graph

    return build_sentence_graph(weights_of(REPOSITORY))
