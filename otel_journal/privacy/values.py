"""The policy for one value: its class against the profile, then its type, secrets and limit."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import re2

from otel_journal.privacy.commands import CommandFilter
from otel_journal.privacy.pseudonyms import Identity, keep_identity
from otel_journal.privacy.secrets import Redactor
from otel_journal.schema import PROFILES, Field

# Gives the value that may be kept, or None.
Cleaner = Callable[[Any], Any]

_REMEMBERED_VALUES = 4096
_REMEMBERED_LENGTH = 256
_MAX_PASSES = 4


@dataclass
class Counts:
    dropped_records: Counter[tuple[str, str]] = field(default_factory=Counter)
    passed_records: Counter[str] = field(default_factory=Counter)
    dropped_fields: Counter[str] = field(default_factory=Counter)
    redactions: Counter[str] = field(default_factory=Counter)


class ValuePolicy:
    def __init__(
        self,
        rules: Sequence[Mapping[str, Any]],
        commands: Mapping[str, str],
        profile: str,
        identity: Identity,
    ) -> None:
        self.counts = Counts()
        self.commands = CommandFilter(commands)
        self._classes = {"identity", *PROFILES[: PROFILES.index(profile) + 1]}
        self._identity = identity
        self._redactor = Redactor(rules)

    def allows(self, spec: Field) -> bool:
        return spec["class"] in self._classes

    def cleaner(self, spec: Field) -> Cleaner:
        if not self.allows(spec):
            return lambda value: self.drop("profile")
        match spec["type"]:
            case "string":
                return self._string(spec)
            case "strings":
                return self._list(self._string(spec), spec["items"])
            case "objects":
                return self._list(self.object_cleaner(spec["fields"]), spec["items"])
            case "int":
                return lambda v: v if type(v) is int and -(2**63) <= v < 2**63 else self.drop("type")
            case "double":
                return lambda v: (
                    float(v)
                    if type(v) in (int, float) and abs(v) < 1e300 and math.isfinite(v)
                    else self.drop("type")
                )
            case _:
                return lambda v: v if type(v) is bool else self.drop("type")

    def object_cleaner(self, fields: Mapping[str, Field]) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
        """Keeps the known and allowed keys of a mapping, each cleaned."""
        cleaners = {key: self.cleaner(spec) for key, spec in fields.items() if self.allows(spec)}
        return lambda data: {
            key: clean
            for key, value in data.items()
            if value is not None and key in cleaners and (clean := cleaners[key](value)) is not None
        }

    def drop(self, reason: str) -> Any:
        self.counts.dropped_fields[reason] += 1
        return None

    def _list(self, clean_item: Cleaner, items: int) -> Cleaner:
        def clean(values: Any) -> Any:
            if not isinstance(values, list | tuple):
                return self.drop("type")
            return [item for value in values[:items] if (item := clean_item(value)) is not None] or None

        return clean

    def _string(self, spec: Field) -> Cleaner:
        if spec["class"] == "identity":
            check = self._identity_check(spec["max"], keep_identity if spec.get("clear") else self._identity)
        elif "enum" in spec:
            check = self._enum_check(frozenset(spec["enum"]), spec.get("fallback"))
        elif "pattern" in spec:
            check = self._pattern_check(spec["pattern"])
        else:
            check = self._text_check(spec["max"], spec.get("command", False))
        unchanged: set[str] = set()

        def clean(value: Any) -> Any:
            if type(value) is not str:
                return self.drop("type")
            if value in unchanged:
                return value
            # JSON can carry lone surrogates, which neither SQLite nor protobuf takes.
            result = check(value if value.isascii() else value.encode(errors="replace").decode())
            if result == value and len(value) <= _REMEMBERED_LENGTH:
                if len(unchanged) >= _REMEMBERED_VALUES:
                    unchanged.clear()
                unchanged.add(value)
            return result

        return clean

    def _identity_check(self, limit: int, identity: Identity) -> Cleaner:
        def check(value: str) -> Any:
            if not value or len(value) > limit:
                return self.drop("limit")
            kept = identity(value)
            if kept is None:
                return self.drop("no_key")
            if kept == value and self._redact(value, personal=False) != value:
                return self.drop("secret")
            return kept

        return check

    def _enum_check(self, allowed: frozenset[str], fallback: str | None) -> Cleaner:
        return lambda value: value if value in allowed else fallback or self.drop("limit")

    def _pattern_check(self, pattern: str) -> Cleaner:
        compiled = re2.compile(pattern.encode())

        def check(value: str) -> Any:
            if not compiled.fullmatch(value.encode()):
                return self.drop("limit")
            # A redaction mark would not fit the pattern, so the value goes whole.
            return value if self._redact(value) == value else self.drop("secret")

        return check

    def _text_check(self, limit: int, is_command: bool) -> Cleaner:
        def check(text: str) -> Any:
            # A cut can make a new match, so repeat until a second policy would change nothing.
            for _ in range(_MAX_PASSES):
                clean = self._redact(self.commands(text) if is_command else text)[:limit]
                if clean == text:
                    return clean
                # A command that only the cut makes our own would lose its output under a second policy.
                if is_command and self.commands.is_own(clean) and not self.commands.is_own(text):
                    break
                text = clean
            return self.drop("limit")

        return check

    def first_hit(self, text: str) -> str | None:
        """The first secret rule that finds something in the text. It counts as one redaction."""
        hits = self._redactor.redact(text, personal=False)[1][:1]
        self.counts.redactions.update(hits)
        return hits[0] if hits else None

    def _redact(self, text: str, personal: bool = True) -> str:
        text, hits = self._redactor.redact(text, personal=personal)
        if hits:
            self.counts.redactions.update(hits)
        return text
