"""What only some users need is an extra, and its absence is told by the extra's name."""

import importlib.util

from vidspot.errors import VidspotError


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if not importlib.util.find_spec(module)]:
        raise VidspotError(f"this needs {' and '.join(missing)}: run pip install '.[{extra}]' in vidspot's folder")
