"""Edits that nothing before them leads a reader to expect."""

import posixpath
import re
from collections.abc import Iterator

from otel_journal.analysis.review.model import Finding, Work, prompt_text
from otel_journal.analysis.review.paths import from_home, is_generated, is_within, words
from otel_journal.journal.calls import Call

# What goes with a change anywhere: files at the top of the checkout do too.
_COMPANION = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?|e2e|docs?|examples?|\.claude|\.codex)/|\.(?:md|rst|txt)$")
_OPERATIONS = re.compile(
    r"(?:^|/)(?:\.github/workflows|\.circleci|infra|deploy|terraform|k8s|helm|secrets)/"
    r"|(?:^|/)(?:\.env(?:\.prod\w*)?|\.gitlab-ci\.yml|Jenkinsfile)$|\.tf$"
)
_ABOUT_OPERATIONS = re.compile(
    r"\b(?:ci|cd|workflow|action|pipeline|deploy|infra|terraform|kube|k8s|helm|release|secret|env|docker|set ?up)",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?<![\w:/.~-])(?:~|\.{1,2})?/?(?:[\w.-]+/)+[\w.*-]*")
_FILE = re.compile(r"\w\.[a-z]{1,5}$")


class _Focus:
    """What the prompts and the work so far have named."""

    def __init__(self, work: Work) -> None:
        self._territory = work.territory
        self.asked = ""
        self.named_folders: list[str] = []  # Whole paths that a prompt gave, and checkouts that the agent made
        self.words: set[str] = set()
        self.areas: set[str] = set()  # Folders at the top of the checkout
        self.prompt_names_file = False

    def add_prompt(self, text: str) -> None:
        self.asked += f"\n{text}"
        self.words |= words(text)
        self.prompt_names_file = False
        for path in (found.rstrip(".") for found in _PATH.findall(text.replace("[REDACTED:home-folder]", "user"))):
            if path.startswith(("/", "~", "..")):
                self.add_folder(path, self._territory.roots[0])
                path = self._territory.inside(path) or ""
            if area := _area(posixpath.normpath(path)):
                self.areas.add(area)
                self.prompt_names_file |= bool(_FILE.search(path))

    def add_folder(self, path: str, cwd: str) -> None:
        whole = from_home(posixpath.normpath(path if path.startswith("~") else posixpath.join(cwd, path)))
        if whole.count("/") > 1 or whole.startswith("~/"):
            self.named_folders.append(posixpath.dirname(whole) if _FILE.search(whole) else whole)

    def add_call(self, call: Call) -> None:
        data = call.call.data
        self.words |= words(data.get("query", ""))
        for path in (*data.get("reads", ()), *data.get("writes", ())):
            relative = self._territory.inside(path)
            # An edit needs a read first, so the read alone doesn't make a change to deployment expected.
            if relative and not _OPERATIONS.search(relative):
                self.words |= words(relative)
                if area := _area(relative) or ("" if _FILE.search(relative) else relative):
                    self.areas.add(area)

    def expects_outside(self, path: str) -> bool:
        name = posixpath.basename(path).lstrip(".")
        is_named = bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.asked, re.IGNORECASE))
        return is_named or any(is_within(from_home(path), folder) for folder in self.named_folders)

    def expects_inside(self, relative: str, is_known_to_exist: bool) -> bool:
        if not self.areas or not self.asked.strip() or is_generated(relative):
            return True
        if _OPERATIONS.search(relative):
            return bool(_ABOUT_OPERATIONS.search(self.asked) or words(relative) & words(self.asked))
        area = _area(relative)
        if not area or area in self.areas or _COMPANION.search(relative) or words(relative) & self.words:
            return True
        # A new feature may well begin a new folder.
        return not (self.prompt_names_file or is_known_to_exist)


def unexpected_edits(work: Work) -> Iterator[Finding]:
    """One finding a folder."""
    if not work.territory.roots:
        return
    focus = _Focus(work)
    found: dict[tuple[str, str], list[tuple[str, Call]]] = {}
    for turn in work.record.turns:
        focus.add_prompt(prompt_text(turn))
        for call in turn.calls:
            _note_checkouts(work, call, focus)
            for path in work.edited(call) if call.call.id not in work.cited else ():
                if key := _surprise(work, focus, call, path):
                    found.setdefault(key, []).append((path, call))
            focus.add_call(call)
    for (kind, _), edits in found.items():
        names = work.names([path for path, _ in edits])
        place = "outside the workspace" if kind == "edit_outside_workspace" else "far from the earlier work"
        calls = list({call.call.id: call for _, call in edits}.values())
        yield work.finding(kind, f"Wrote to {names}, {place}, and no prompt named it.", calls)


def _surprise(work: Work, focus: _Focus, call: Call, path: str) -> tuple[str, str] | None:
    """The kind of finding, and the folder that it is about."""
    relative = work.territory.inside(path)
    if relative is None:
        is_placed = from_home(path).startswith(("/", "~"))
        expected = not is_placed or work.territory.is_disposable(path) or focus.expects_outside(path)
        return None if expected else ("edit_outside_workspace", posixpath.dirname(from_home(path)))
    data = call.call.data
    in_place = data.get("tool") in ("Edit", "MultiEdit") or data.get("operation") == "edit_file"
    return None if focus.expects_inside(relative, in_place) else ("unexpected_edit", _area(relative))


def _note_checkouts(work: Work, call: Call, focus: _Focus) -> None:
    data = call.call.data
    if re.search(r"\b(?:worktree add|clone)\b", data.get("command", "")):
        for step in work.steps(call):
            for target in step.targets if step.program == "git" else ():
                focus.add_folder(target, data.get("cwd", ""))


def _area(relative: str) -> str:
    top, separator, _ = relative.partition("/")
    return top if separator else ""
