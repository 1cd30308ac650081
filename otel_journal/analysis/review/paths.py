"""What a path's name says of it."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from otel_journal.analysis.folders import from_home, is_within
from otel_journal.analysis.habits import Habits
from otel_journal.analysis.source_files import is_generated, is_source
from otel_journal.model.calls import Call
from otel_journal.model.kinds import Prompt, SessionStart
from otel_journal.model.tree import SessionRecord

_TEMPORARY = re.compile(r"(?:/private)?(?:/tmp|/var/tmp|/dev/shm|/var/folders/[^/]+/[^/]+/T)(/[^/]*|$)")
_LOOPBACK = re.compile(r"(?<![\w.-])(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.-])")
# Words that say nothing of what a piece of work is about.
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the and for with that this from into please should can you are not all any add fix use make new file
        src lib app test spec index main util json yaml yml toml tsx jsx txt git""",
    )
)


class Territory:
    """Tells the session's checkout from the rest of the machine."""

    def __init__(self, record: SessionRecord, habits: Habits) -> None:
        self._notes_folders = habits.notes_folders
        # The folder has its links resolved, and a harness's paths may not.
        starts = (event.cwd for event in record.events if isinstance(event, SessionStart | Prompt))
        self.roots = [from_home(root) for root in dict.fromkeys([record.session.folder, *starts]) if root]

    def inside(self, path: str) -> str | None:
        """The path from the top of the checkout, if it is in it."""
        whole = from_home(path)
        root = next((root for root in self.roots if is_within(whole, root)), None)
        return None if root is None else whole.removeprefix(root).lstrip("/")

    def short(self, path: str) -> str:
        """The path as a person would give it: from the top of the checkout, or else from home."""
        relative = self.inside(path)
        return from_home(path) if relative is None else relative or "."

    def branching_off(self, path: str) -> list[str]:
        """The names in an outside path, from where it parts from the checkout's."""
        names, shared = from_home(path).split("/"), self.roots[0].split("/")
        while shared and names[1:] and names[0] in (shared.pop(0), "~", ""):
            del names[0]
        return names

    def is_scratch(self, path: str) -> bool:
        if any(f"/{folder}/" in path for folder in self._notes_folders):
            return True
        temporary = _TEMPORARY.match(path)
        # A checkout may itself be in a temporary folder, and then what is beside it is no scratch.
        return bool(temporary and not any(is_within(root, temporary[0]) for root in self.roots))

    def is_disposable(self, path: str) -> bool:
        relative = self.inside(path)
        if relative is not None:
            return is_generated(relative)
        return self.is_scratch(path) or is_generated(PurePosixPath(path).name) or "/.cache/" in path

    def is_code(self, path: str) -> bool:
        relative = self.inside(path)
        return bool(relative and is_source(relative))


def whole(call: Call, paths: Iterable[str]) -> list[str]:
    """The paths of a step, from the call's folder."""
    cwd = call.request.cwd or ""
    return [path if path.startswith("~") else posixpath.normpath(posixpath.join(cwd, path)) for path in paths]


def calls_only_this_machine(call: Call) -> bool:
    return not call.request.hosts and bool(_LOOPBACK.search(call.request.command or ""))


def words(text: str) -> set[str]:
    """The telling words of a text, in one form: `CartTotals` and `cart_total.py` have the same."""
    found = (word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])", text))
    return {word for word in found if len(word) > 2 and not {word, word + "s"} & _COMMON_WORDS}
