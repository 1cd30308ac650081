"""What a path is, to someone who looks for risks."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from otel_journal.analysis.folders import from_home, is_within
from otel_journal.analysis.habits import Habits
from otel_journal.system.git import locate

_LONGEST_PATH = 1024  # Only so much of its end is searched, since some of the patterns take quadratic time.


class Places:
    """The files of a machine, as a call in `folder` names them."""

    def __init__(self, folder: str, table: Mapping[str, Any], habits: Habits) -> None:
        self._folder = folder and posixpath.normpath(folder)
        credentials, self._not_credentials, self._not_settings, self._disposable = (
            re.compile(table["paths"][name])
            for name in ("credentials", "not_credentials", "not_settings", "disposable")
        )
        self._find_credentials = lru_cache(256)(credentials.search)  # Agents read the same files again and again.
        self._agent_credentials = habits.credential_files
        self._agent_folders = tuple(f"/{name}" for name in habits.settings_folders)
        settings = (*habits.settings_files, *table["agents"]["settings_files"])
        self._agent_settings = re.compile(
            f"(?:^|/)(?:{'|'.join(re.escape(end.lstrip('/')) for end in settings)})(?:/|$)"
        )

    def holds_credentials(self, path: str) -> bool:
        path = self._whole(path)
        if path.endswith(self._agent_credentials):
            return True
        if not self._find_credentials(path[-_LONGEST_PATH:]):
            return False
        return not self._not_credentials.search(self._from_project(path)[-_LONGEST_PATH:])

    def is_agent_setting(self, path: str) -> bool:
        path = self._whole(path)
        if not (path.endswith(self._agent_folders) or self._agent_settings.search(path)):
            return False
        if self._not_settings.search(self._from_project(path)):
            return False
        return self._is_inside(path) or not self._disposable.search(path)

    def is_valued_and_outside(self, path: str) -> bool:
        """Whether it is outside the project, and no temporary file or cache. What a variable names is not known."""
        path = self._whole(path)
        if not path.startswith(("/", "~", "..")) or self._is_inside(path):
            return False
        # A project may itself be in a temporary folder, and then what is beside it is not disposable.
        disposable = self._disposable.search(path)
        if disposable and is_within(self._project, "/".join(path.split("/")[: disposable[0].count("/") + 1])):
            return not self._disposable.search(path, disposable.end())
        return not disposable

    @cached_property
    def _project(self) -> str:
        """The top of the checkout, spelt as the call's folder is: `locate` follows links."""
        place = locate(self._folder) if self._folder else None
        if place is None or not place.is_repository:
            return from_home(self._folder)
        below = posixpath.relpath(posixpath.realpath(self._folder), place.folder)
        return from_home(self._folder.removesuffix(f"/{below}"))

    def _from_project(self, path: str) -> str:
        """Where the project lies says nothing of its files."""
        return path.replace(self._project, ".", 1) if self._is_inside(path) else path

    def _is_inside(self, path: str) -> bool:
        # An agent that is started in the home folder does not make all of it a project.
        is_project = self._project not in ("", "/", "~")
        return is_project and is_within(path, self._project)

    def _whole(self, path: str) -> str:
        path = re.sub(r"^(?:\$PWD|\$\{PWD\}|\$\(pwd\))(?=/|$)", ".", path) if path.startswith("$") else path
        if not path.startswith(("~", "$")):
            path = posixpath.join(self._folder, path)
        return from_home(posixpath.normpath(path))
