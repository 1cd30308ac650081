"""What git knows: which workspace a folder belongs to, and whether a commit exists.

A workspace is found from git's files, since running git is slow and obeys the repository.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from otel_journal.system.spelling import is_foreign, real_path

# These are compiled when first used, since a reminder seldom needs them.
_ORIGIN = r'(?m)^\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S+)'
_REMOTE = r"(?:\w+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*"
_GIT_SECONDS = 5
# No transport, so that a partial clone can't be made to fetch; no refresh of the index; no patterns in paths
_ONLY_READ = {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}


class GitReply(NamedTuple):
    """How a git command ended."""

    code: int
    output: str
    error: str


class Place(NamedTuple):
    """What git's files say of a folder."""

    workspace: str  # By its path alone. `store.workspaces.workspace_of` knows of moves and other clones.
    folder: str  # The top of the checkout
    repository: str | None = None
    branch: str | None = None
    checked_out: int = 0  # When HEAD was last pointed at a branch or commit, in Unix nanoseconds
    git_folder: str = ""  # The one that all its worktrees share
    birth: int = 0  # See `birth_of`.

    @property
    def is_repository(self) -> bool:
        return self.repository is not None

    def branch_at(self, time: int) -> str | None:
        """None for a time before the last checkout: a payload may have waited in the inbox for days."""
        return self.branch if time >= self.checked_out else None


def locate(folder: str) -> Place:
    if is_foreign(folder):
        return _outside_git(folder)
    try:
        start = Path(real_path(folder))
        for top in (start, *start.parents):
            if (git := git_folder(top)) and (head := _read(git / "HEAD")):
                common = Path(real_path(git / _read(git / "commondir")))
                branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else None
                checked_out = (git / "HEAD").stat().st_mtime_ns
                workspace, name = workspace_by_path(str(common)), _repository(common)
                return Place(workspace, str(top), name, branch, checked_out, str(common), birth_of(common))
        folder = str(start)
    except (OSError, ValueError):  # Not a usable path: its text still names a workspace.
        pass
    return _outside_git(folder)


def _outside_git(folder: str) -> Place:
    return Place(f"cwd-{_hash(folder)}", folder)


def is_repository(workspace: str | None) -> bool:
    return workspace is not None and workspace.startswith("git-")


def workspace_by_path(git_folder: str) -> str:
    return f"git-{_hash(git_folder)}"


def birth_of(common: Path) -> int:
    """When the clone was made, by a file that git writes only then. A move keeps that time. 0 if it is unknown."""
    for name in ("description", "objects/info"):
        with suppress(OSError):
            return (common / name).stat().st_mtime_ns
    return 0


def git_config(common: Path) -> str:
    return _read(common / "config")


def origin_of(common: Path) -> str:
    origin = re.search(_ORIGIN, git_config(common))
    return origin[1] if origin else ""


def find_commit(ref: str, folder: str) -> str | None:
    """The commit's full hash, "" if the repository has no such commit, or None if git can't say."""
    done = run_git(folder, ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"])
    if done is None or done.code not in (0, 1):
        return None
    return done.output.strip() if re.fullmatch("[0-9a-f]{40,64}\n", done.output) else ""


def run_git(folder: str, arguments: Sequence[str], seconds: float = _GIT_SECONDS, given: str = "") -> GitReply | None:
    """Runs a command that only reads. None if git can't be run, or takes too long."""
    import subprocess

    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | _ONLY_READ
    command = ["git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=true", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=env, input=given.encode(), capture_output=True, timeout=seconds)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return GitReply(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))


def git_folder(top: Path) -> Path | None:
    marker = top / ".git"
    if marker.is_dir():
        return marker
    link = _read(marker)
    return top / link.removeprefix("gitdir:").strip() if link else None


def _repository(common: Path) -> str:
    """The same for every clone of one remote, and without the remote's credentials."""
    return name_of_remote(origin_of(common)) or (common.parent if common.name == ".git" else common).name


def name_of_remote(url: str) -> str | None:
    """The name that is stored and sent, so it must not change. `remotes.remote_name` is looser, for matching."""
    remote = re.fullmatch(_REMOTE, url)
    return f"{remote[1]}/{remote[2]}".lower() if remote else None


def _read(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(65536).strip()


def _hash(text: str) -> str:
    import hashlib  # Late, since an agent may be waiting for this module.

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
