"""One spelling for each path. A Mac's disk takes a name in any case, and with its accents composed or not."""

import os
import sys
from contextlib import suppress


def real_path(path: str | os.PathLike[str]) -> str:
    """The path with its links resolved, and each name as its folder lists it."""
    resolved = os.path.realpath(path)
    return _respelt(resolved) if sys.platform == "darwin" else resolved


def is_foreign(path: str) -> bool:
    """Whether it is another system's, as from a transcript made on Windows, and only looks like a relative one."""
    return not (os.path.isabs(path) or os.path.exists(path or "."))


def _respelt(resolved: str) -> str:
    folder = "/"
    for name in resolved.split("/")[1:]:
        folder = os.path.join(folder, _as_listed(folder, name))
    return folder


def _as_listed(folder: str, name: str) -> str:
    with suppress(OSError):
        if name not in (listed := os.listdir(folder)) and os.path.lexists(os.path.join(folder, name)):
            return next((each for each in listed if _folded(each) == _folded(name)), name)
    return name


def _folded(name: str) -> str:
    from unicodedata import normalize

    return normalize("NFD", name).casefold()
