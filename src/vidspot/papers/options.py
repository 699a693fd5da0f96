"""A paper's variants, typed after its name: "bow:words=1000,background=no"."""

import typing
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from vidspot.errors import InputError

_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


@dataclass(frozen=True)
class Options:
    LIMITS: ClassVar[dict[str, tuple[float, float]]] = {}
    """The least and the most of each number."""

    def __post_init__(self) -> None:
        for name, (least, most) in self.LIMITS.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"{name} must be from {least:g} to {most:g}, not {getattr(self, name):g}")

    @classmethod
    def parse(cls, method: str, texts: Mapping[str, str]) -> Self:
        kinds = {field.name: field.type for field in fields(cls)}
        if unknown := [name for name in texts if name not in kinds]:
            raise InputError(f"{method} has no option {unknown[0]!r}; it has: {', '.join(kinds)}")
        return cls(**{name: _value(name, text, kinds[name]) for name, text in texts.items()})


def split_method(text: str) -> tuple[str, dict[str, str]]:
    name, _, rest = text.partition(":")
    options = {}
    for option in filter(str.strip, rest.split(",")):
        key, equals, value = option.partition("=")
        if not equals:
            raise InputError(f"--method {text}: write each option as name=value, with commas between them")
        options[key.strip().lower().replace("-", "_")] = value.strip()
    return name.strip().lower(), options


def _value(name: str, text: str, kind: Any) -> object:
    choices = _ANSWERS if kind is bool else {choice: choice for choice in typing.get_args(kind)}
    try:
        return choices[text.lower()] if choices else kind(text)
    except (KeyError, ValueError):
        wanted = f"one of {', '.join(choices)}" if choices else "a whole number" if kind is int else "a number"
        raise InputError(f"{name} must be {wanted}, not {text!r}") from None
