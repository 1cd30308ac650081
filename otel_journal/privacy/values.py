"""The policy for one value: its class against the profile, then its type, secrets and limit.

A value that goes is counted by reason: `profile`, `type`, `limit` (its enum, pattern or length), `secret` (in
a value that has no room for a marker), `no_key` (an identity) or `policy` (`drop`).

`pseudonymise` and `allow` act on the value as it would otherwise pass, or on each value of a list. A pseudonym
passes `pseudonymise` as it is. Under `allow`, a value that is not listed becomes `other`, which always passes.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import re2

from otel_journal.privacy.commands import CommandFilter
from otel_journal.privacy.drift import OTHER, Drift
from otel_journal.privacy.pseudonyms import Identity, is_pseudonym, keep_identity
from otel_journal.privacy.secrets import Redactor
from otel_journal.schema import PROFILES, Field
from otel_journal.schema.forbidden_words import RULE_ID as FORBIDDEN

# Gives the value that may be kept, or None.
Cleaner = Callable[[Any], Any]

_REMEMBERED_VALUES = 1024
_REMEMBERED_LENGTH = 256
_MAX_PASSES = 4
_MAX_SHORTENED = 512


@cache
def _whole(pattern: str) -> Any:
    # An RE2 set with one pattern, since matching a set costs far less in Python than matching a pattern.
    whole = re2.Set.FullMatchSet()
    whole.Add(pattern)
    whole.Compile()
    return whole


def fits(pattern: str, text: str) -> bool:
    """Whether the RE2 pattern matches all of the text."""
    return bool(_whole(pattern).Match(text.encode()))


def is_rewritten(spec: Field) -> bool:
    """Whether a team's policy file puts a pseudonym or `other` in the value's place."""
    return "pseudonymise" in spec or "allow" in spec


def _cut_out(pattern: str, text: str) -> str:
    while found := re2.search(pattern, text):
        start, end = found.span(found.lastindex)
        text = text[:start] + text[end:]
    return text


@dataclass
class Counts:
    dropped_records: Counter[tuple[str, str]] = field(default_factory=Counter)
    passed_records: Counter[str] = field(default_factory=Counter)
    dropped_fields: Counter[str] = field(default_factory=Counter)
    redactions: Counter[str] = field(default_factory=Counter)
    unknown_names: Counter[tuple[str, ...]] = field(default_factory=Counter)


class _Remembered(dict[Any, Any]):
    """Results by value. Only those that counted nothing are kept, so counts do not depend on history."""

    def __init__(self, check: Cleaner, drop: Cleaner, *, is_identity: bool = False) -> None:
        self._check = check
        self._drop = drop
        self._is_identity = is_identity

    def __missing__(self, value: Any) -> Any:
        if type(value) is not str:
            return self._drop("type")
        # JSON can carry lone surrogates, which neither SQLite nor protobuf takes.
        result = self._check(value if value.isascii() else value.encode(errors="replace").decode())
        if (result == value or (self._is_identity and result)) and len(value) <= _REMEMBERED_LENGTH:
            if len(self) >= _REMEMBERED_VALUES:
                self.clear()
            self[value] = result
        return result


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
        self.drift = Drift(self.counts.unknown_names, lambda name: bool(self._redactor.redact(name)[1]))
        self._personal_rules = {rule["id"] for rule in rules if rule.get("personal")}
        self._personal_rules -= {rule["id"] for rule in rules if not rule.get("personal")}
        self._masked: dict[str, tuple[str, list[str]]] = {}
        self._by_pattern: dict[tuple[str, str | None], _Remembered] = {}

    def allows(self, spec: Field) -> bool:
        return spec["class"] in self._classes

    def cleaner(self, spec: Field) -> Cleaner:
        if not self.allows(spec):
            return lambda value: self.drop("profile")
        if spec.get("drop"):
            return lambda value: self.drop("policy")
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
                # NaN fails the comparison too.
                return lambda v: float(v) if type(v) in (int, float) and abs(v) < 1e300 else self.drop("type")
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

    def runs_own_command(self, fields: Mapping[str, Field], data: Mapping[str, Any]) -> bool:
        """Whether an event runs otel-journal, as a command or as an MCP tool."""
        commands = (text for key, text in data.items() if fields.get(key, {}).get("command"))
        return any(map(self.commands.is_own, commands)) or self.calls_own_tool(fields, data)

    def calls_own_tool(self, fields: Mapping[str, Field], data: Mapping[str, Any]) -> bool:
        return any(self.commands.is_own_tool(data.get(key)) for key in data if "names_tool" in fields.get(key, ()))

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
        clean = self.string_cleaner(spec)
        return lambda value: clean(value) if type(value) is str else self.drop("type")

    def string_cleaner(self, spec: Field) -> Cleaner:
        """The quickest cleaner for an allowed string field. It takes only hashable values."""
        if spec["class"] == "identity":
            identity = keep_identity if spec.get("clear") else self._identity
            results = _Remembered(self._identity_check(spec["max"], identity), self.drop, is_identity=True)
        elif "enum" in spec:
            results = _Remembered(self._enum_check(frozenset(spec["enum"]), spec.get("fallback")), self.drop)
        elif "pattern" in spec:
            # Fields share these, since a call's id comes again in its result.
            shape = spec["pattern"], spec.get("without")
            results = self._by_pattern.setdefault(shape, _Remembered(self._pattern_check(*shape), self.drop))
        else:
            results = _Remembered(self._text_check(spec["max"], spec.get("command", False)), self.drop)
        return self.tightened(spec, results.__getitem__)

    def tightened(self, spec: Field, clean: Callable[..., Any]) -> Callable[..., Any]:
        """`clean`, followed by what a team's policy file asks for."""
        allowed = frozenset(spec.get("allow", ()))

        def allow(value: Any, *more: Any) -> Any:
            kept = OTHER if value == OTHER else clean(value, *more)
            return kept if kept is None or kept in allowed else OTHER

        def pseudonymise(value: Any, *more: Any) -> Any:
            kept = value if is_pseudonym(value) else clean(value, *more)
            return None if kept is None else self._pseudonym(kept)

        if spec.get("drop"):
            return lambda *_: self.drop("policy")
        return allow if allowed else pseudonymise if spec.get("pseudonymise") else clean

    def _pseudonym(self, value: str) -> Any:
        kept = self._identity(value)
        return self.drop("no_key") if kept is None else kept

    def _identity_check(self, limit: int, identity: Identity) -> Cleaner:
        def check(value: str) -> Any:
            if not value or len(value) > limit:
                return self.drop("limit")
            kept = identity(value)
            if kept is None:
                return self.drop("no_key")
            if kept == value and not is_pseudonym(value) and self._redact(value, personal=False) != value:
                return self.drop("secret")
            return kept

        return check

    def _enum_check(self, allowed: frozenset[str], fallback: str | None) -> Cleaner:
        return lambda value: value if value in allowed else fallback or self.drop("limit")

    def _pattern_check(self, pattern: str, without: str | None) -> Cleaner:
        match = _whole(pattern).Match

        def check(value: str) -> Any:
            if without and len(value.encode()) <= _MAX_SHORTENED:
                value = _cut_out(without, value)
            if not match(value.encode()):
                return self.drop("limit")
            # A redaction mark would not fit the pattern, so the value goes whole.
            return value if self._redact(value) == value else self.drop("secret")

        return check

    def _text_check(self, limit: int, is_command: bool) -> Cleaner:
        def check(text: str) -> Any:
            # Cutting to the limit can make a new match, so repeat until cleaning again would change nothing.
            redacted = None
            for _ in range(_MAX_PASSES):
                filtered = self.commands(text) if is_command else text
                # Redaction is idempotent, so what it gave in the last pass needs no further scan.
                redacted = filtered if filtered == redacted else self._redact(filtered)
                if (clean := redacted[:limit]) == text:
                    return clean
                # If only the cut makes it look like an `otel-journal` command, it is dropped. Kept, it would make
                # a later cleaning, as at the gate, drop its output.
                was_own = is_command and self.commands.is_own(text)
                if is_command and not was_own and self.commands.is_own(clean):
                    break
                # One that was ours must still look it, or its output would be kept.
                text = self.commands.only_verb(text) if was_own and not self.commands.is_own(clean) else clean
            return self.commands.only_verb(text) if was_own else self.drop("limit")

        return check

    def first_hit(self, text: str) -> str | None:
        """The first secret rule that finds something in the text. It counts as one redaction."""
        hits = self._redactor.redact(text, personal=False)[1]
        if not hits:
            return None
        self.counts.redactions[hits[0]] += 1
        return hits[0]

    def holds_secret(self, command: str) -> bool:
        """Whether a command has a secret outside its file bodies. Personal data and forbidden words are none."""
        kept = self.commands(command.encode(errors="replace").decode())
        return any(rule != FORBIDDEN for rule in self._redactor.redact(kept, personal=False)[1])

    def _redact(self, text: str, personal: bool = True) -> str:
        known = self._masked.get(text) if personal else None
        clean, hits = known or self._redactor.redact(text, personal=personal)
        if not hits:
            return clean
        for rule in hits:
            self.counts.redactions[rule] += 1
        # Paths in a home folder come again and again. Text with a secret is not held on to.
        if len(text) <= _REMEMBERED_LENGTH and self._personal_rules.issuperset(hits):
            if len(self._masked) >= _REMEMBERED_VALUES:
                self._masked.clear()
            self._masked[text] = (clean, hits)
        return clean
