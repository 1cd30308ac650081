"""The folders that each session has worked in, so that `export.include` and `exclude` can judge it at any later time.

A path is kept as a salted hash of each folder's name, since the journal's profile may keep no paths.
"""

import json
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from otel_journal.model.event import Event
from otel_journal.model.ids import derive_id
from otel_journal.privacy.values import Cleaner
from otel_journal.store.connection import Store
from otel_journal.system.git import Place, birth_of, is_repository
from otel_journal.system.home_folder import local_path
from otel_journal.system.remotes import remote_name, remote_urls
from otel_journal.system.spelling import is_foreign, real_path

_NOTE = """INSERT INTO visits VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (owner, folder, names) DO UPDATE SET first = excluded.first WHERE excluded.first < first"""


class Visit(NamedTuple):
    """A place where a session worked, or where something was written outside any session."""

    first: int
    workspace: str | None
    paths: frozenset[str]  # Hashed. Empty if they are not known
    remotes: frozenset[str] | None  # None if the folder was gone, so that they are not known


class VisitTable:
    """Good for one transaction, which `save` must end."""

    def __init__(self, store: Store, clean_repository: Cleaner) -> None:
        self._store = store
        self._clean_repository = clean_repository
        self._seen: dict[tuple[str, str, Place], int] = {}

    def note(self, event: Event, place: Place) -> None:
        key = owner_of(event), event.folder or place.folder, place
        self._seen[key] = min(event.time, self._seen.get(key, event.time))

    def save(self) -> None:
        for (owner, folder, place), time in self._seen.items():
            path = hashed_path(self._store, _real(folder))
            self._store.db.execute(_NOTE, (owner, path, json.dumps(self._names(place)), place.workspace, time))

    def _names(self, place: Place) -> list[str] | None:
        """Its repository's remotes and, for the sake of worktrees, the path of that."""
        if not place.is_repository:
            return [] if os.path.isdir(place.folder) else None
        git_folder = Path(place.git_folder)
        # A hook in a container may have told of a path that holds another repository here.
        urls = (
            [url.removeprefix("file://") for url in remote_urls(git_folder)]
            if birth_of(git_folder) == place.birth
            else []
        )
        paths = [place.git_folder, *(_real(url) for url in urls if url.startswith("/"))]
        remotes = [url for url in urls if not url.startswith(("/", "."))] or [place.repository or ""]
        names = [
            *(hashed_path(self._store, path) for path in paths),
            *map(self._clean_repository, map(remote_name, remotes)),
        ]
        return sorted(set(filter(None, names)))


def owner_of(event: Event) -> str:
    return event.session or event.id


def hashed_path(store: Store, path: str) -> str:
    """Case and the encoding of accents are ignored, as on macOS. Wildcards stay as they are."""
    path = unicodedata.normalize("NFC", path)
    salt, parts = store.note("salt").hex(), path.casefold().encode(errors="replace").decode().split("/")
    return "/" + "/".join(part if part in ("*", "**") else derive_id(salt, part)[:10] for part in parts if part)


def visits_of(store: Store, owner: str) -> list[Visit]:
    """One for each folder, oldest first, with all that any witness could see of it."""
    visits: dict[str, Visit] = {}
    select = "SELECT folder, names, workspace, first FROM visits WHERE owner = ? ORDER BY first"
    for folder, text, workspace, first in store.db.execute(select, (owner,)):
        visit = visits.setdefault(folder, Visit(first, workspace, frozenset([folder]), None))
        if (names := json.loads(text)) is not None:
            kept = visit.workspace if is_repository(visit.workspace) else workspace
            visits[folder] = _with_names(visit._replace(workspace=kept), names)
    return list(visits.values())


def as_workspace_is_known(store: Store, workspace: str | None, session_folder: str | None) -> Visit:
    """For what was filed under a workspace without a visit to it: by `--workspace`, or by an earlier release."""
    paths = [hashed_path(store, _real(local_path(session_folder)))] if session_folder else []
    visit = Visit(0, workspace, frozenset(paths), frozenset() if (workspace or "").startswith("cwd-") else None)
    if is_repository(workspace):
        rows = store.db.execute("SELECT DISTINCT names FROM visits WHERE workspace = ?", (workspace,))
        visit = _with_names(visit, (name for (names,) in rows for name in json.loads(names) or ()))
    return visit


def _with_names(visit: Visit, names: Iterable[str]) -> Visit:
    every = set(names)
    paths = {name for name in every if name.startswith("/")}
    return visit._replace(paths=visit.paths | paths, remotes=(visit.remotes or frozenset()) | (every - paths))


def _real(path: str) -> str:
    return path if "\0" in path or is_foreign(path) else real_path(path.encode(errors="replace").decode())
