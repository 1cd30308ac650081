"""A harness's JSON settings, written back in the style that they came in, with their comments."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

from otel_journal.errors import JournalError
from otel_journal.harnesses.fields import as_dict
from otel_journal.harnesses.json_text import CommentsInTheWay, edited, without_comments
from otel_journal.system.files import Change, read_text

Document = dict[str, Any]


class JsonFile:
    """A file that holds one JSON object. A missing or blank one holds an empty object."""

    def __init__(self, path: Path, *, allows_comments: bool = False) -> None:
        self.path = path
        self.text = read_text(path)
        self._json = without_comments(self.text) if allows_comments else self.text
        indent = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        self._indent = indent[1] if indent else "  "
        self.document = self.draft()

    def draft(self) -> Document:
        """A new copy of what the file holds, to edit and give to `changes`."""
        try:
            document = json.loads(self._json if self._json.strip() else "{}")
            json.dumps(document, allow_nan=False)  # 1e400 would be written back as Infinity.
        except (ValueError, RecursionError) as error:
            raise self.unusable(f"is not valid JSON ({error})") from None
        if not isinstance(document, dict):
            raise self.unusable("does not hold a JSON object")
        return document

    def changes(self, document: Document) -> list[Change]:
        """What makes the file hold this document: one change, or none."""
        if document == self.document:
            return []
        before = self.text if self._json.strip() else f"{self.text}\n{{\n}}\n" if self.text.strip() else "{}\n"
        start, end = len(before) - len(before.lstrip()), len(before.rstrip())
        try:
            text = before[:start] + edited(before[start:end], self.document, document, self._indent) + before[end:]
        except CommentsInTheWay as error:
            raise self.unusable(f'has comments within "{error}", which would be lost') from None
        text = text.replace("\r\n", "\n")
        text = text.encode(errors="backslashreplace").decode()  # A lone surrogate goes back to its escape.
        has_bom = self.path.exists() and self.path.read_bytes().startswith(codecs.BOM_UTF8)
        return [Change(self.path, "\ufeff" * has_bom + (text.replace("\n", "\r\n") if "\r\n" in self.text else text))]

    def put(self, document: Document, keys: tuple[str, ...], value: Any) -> None:
        """Sets a nested member of a draft. An empty value removes it, and the objects that this leaves empty."""
        key, inner = keys[0], keys[1:]
        if inner:
            parent = document.get(key) or {}
            if not (value or as_dict(parent)):
                return
            if not isinstance(parent, dict):
                raise self.unusable(f'has a "{key}" that is not an object')
            self.put(copy := dict(parent), inner, value)
            value = copy
        elif isinstance(value, list | dict) and not isinstance(document.get(key) or value, type(value)):
            if not value:  # What we would remove is not there.
                return
            shape = "a list" if isinstance(value, list) else "an object"
            raise self.unusable(f'has a value for "{key}" that is not {shape}')
        if value:
            document[key] = value
        elif document.get(key):
            del document[key]

    def unusable(self, problem: str) -> JournalError:
        return JournalError(f"{self.path} {problem}. It was left as it is: mend it, then run this again.")


def without_empty_files(changes: list[Change]) -> list[Change]:
    """A file that held nothing but ours goes, unless it is a link to one of the person's."""
    return [
        Change(path, None if (text or "").strip("\ufeff\r\n") == "{}" and not path.is_symlink() else text)
        for path, text in changes
    ]
