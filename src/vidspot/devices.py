"""Where the networks run: as int8 on the CPU, or in PyTorch."""

import ctypes
import functools
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from vidspot.errors import InputError
from vidspot.extras import require

DEVICES = ("auto", "cpu", "cuda", "torch-cpu")
"""The last is the GPU's code on the CPU, for checking it where there is no GPU."""

_asked: ContextVar[str | None] = ContextVar("device", default=None)


@contextmanager
def using_device(name: str | None, *, is_here: bool = True) -> Iterator[None]:
    """Unless `is_here`, it is meant for a cluster's workers, and this computer makes do with what it has."""
    token, local_token = _asked.set(name or _asked.get()), _is_optional.set(not is_here)
    try:
        if asked_device() not in DEVICES:
            raise InputError(f"there is no device {asked_device()!r}; there are: auto, cpu, cuda")
        if asked_device() in ("cuda", "torch-cpu") and is_here:
            require("gpu", "torch", "transformers")
            device()
        yield
    finally:
        _asked.reset(token)
        _is_optional.reset(local_token)


_is_optional: ContextVar[bool] = ContextVar("is_optional", default=False)


def asked_device() -> str:
    return (_asked.get() or os.environ.get("VIDSPOT_DEVICE") or "auto").lower()


def device() -> str:
    """Never "auto"."""
    name = asked_device()
    if name not in ("auto", "cuda"):
        return name
    if (fault := _cuda_fault()) and name == "cuda" and not _is_optional.get():
        raise InputError(f"CUDA cannot be used: {fault}")
    return "cpu" if fault else "cuda"


@functools.cache
def _cuda_fault() -> str:
    """The cheap checks come first: importing PyTorch takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "there is no NVIDIA driver"
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        return "the extra 'gpu' is not installed"
    import torch

    try:
        (torch.ones(2, 2, device="cuda").half() @ torch.ones(2, 2, device="cuda").half()).cpu()
    except (AssertionError, RuntimeError) as error:
        return str(error).splitlines()[0]
    return ""
