"""Find secrets in text by rules that are data, and put `[REDACTED:<rule>]` in their place.

This is the reference that the Collector processor ports. All offsets are in UTF-8 bytes, and "lowered" means
A-Z to a-z and nothing else. Patterns are RE2 in UTF-8 mode, leftmost-first, with no flags set.

One pass:

1. Overwrite each marker already in the text (`MARKER`) with as many `*` as it has bytes. Steps 2 to 4 look
   at this copy.
2. A rule runs if the lowered copy holds one of its `keywords` and, if it has `with_keywords`, one of those
   too (keywords are lowered first). With `any_digit`, a digit in a keyword stands for every digit. A rule with
   `personal` runs only when personal data is asked for.
3. Take the successive, non-overlapping matches of `pattern`: in the lowered copy with `ignore_case`, else in
   the copy as written. The value is the whole match if the pattern has no capture group, else the first group
   that holds at least one byte. A match with no such value is passed over, which lets a pattern step across
   look-alikes.
4. A value is a hit unless it overlaps a marker, or a pattern of `unless` is found in the lowered value, or
   one of `unless_cased` in the value as written. These see the value alone, so `^` and `$` are its ends.
   It must pass the rule's `check` (checks.py). One pattern of `context`, if there are any, and none of
   `unless_context` must be found in its surroundings: the whole characters within `REACH` bytes on each side in the
   lowered copy, with a zero byte for the value.
5. Hits that share a byte merge into one, named after the earliest-listed rule among them. Hits that only
   touch stay apart. Each becomes a marker, and its id is reported, left to right.

Passes repeat until one finds nothing, which makes redaction idempotent; ids accumulate. If pass number
`MAX_PASSES` still has hits, the whole text becomes the marker of its leftmost one, and only that id is added.
"""

from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import re2

from otel_journal.privacy.checks import CHECKS

MARKER = rb"\[REDACTED:[a-z0-9][a-z0-9_.-]{0,63}\]"
MAX_PASSES = 5
REACH = 160

_REMEMBERED_FINDS = 1024
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


def marked_rules(values: Iterable[Any], known: Container[str]) -> list[str]:
    """The rules whose markers are in these texts or lists of texts. Anyone can type a marker, so only `known` count."""
    items = (item for value in values for item in (value if isinstance(value, list | tuple) else (value,)))
    tails = (tail for item in items if isinstance(item, str) for tail in item.split("[REDACTED:")[1:])
    return sorted({rule for tail in tails if (rule := tail.partition("]")[0]) in known})


class _Hit(NamedTuple):
    start: int
    end: int
    rule_index: int


def _any_of(patterns: Iterable[str]) -> Any:
    joined = "|".join(f"(?:{pattern})" for pattern in patterns)
    return re2.compile(joined.encode()) if joined else None


def _as_pattern(keyword: str, any_digit: bool) -> bytes:
    quoted = rb"\Q" + keyword.encode().lower()  # Literal until \E, which lowered text can't hold.
    return quoted.translate(_DIGITS_AS_ZERO).replace(b"0", rb"\E[0-9]\Q") if any_digit else quoted


class _Rule:
    """A rule whose patterns are compiled on first use: most processes never need most of them."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        self._table = table
        self.id: str = table["id"]
        self.personal: bool = table.get("personal", False)
        self.needs_second_keyword = bool(table.get("with_keywords"))

    @cached_property
    def _pattern(self) -> Any:
        return re2.compile(self._table["pattern"].encode())

    @cached_property
    def _unless(self) -> Any:
        return _any_of(self._table.get("unless", ()))

    @cached_property
    def _unless_cased(self) -> Any:
        return _any_of(self._table.get("unless_cased", ()))

    @cached_property
    def _context(self) -> Any:
        return _any_of(self._table.get("context", ()))

    @cached_property
    def _unless_context(self) -> Any:
        return _any_of(self._table.get("unless_context", ()))

    def spans(self, written: bytes, lowered: bytes) -> Iterator[tuple[int, int]]:
        groups = range(1, self._pattern.groups + 1) or (0,)
        for match in self._pattern.finditer(lowered if self._table.get("ignore_case") else written):
            for group in groups:
                start, end = match.span(group)
                if start < end:
                    if not self._excuses(written[start:end]) and self._fits_context(lowered, start, end):
                        yield start, end
                    break

    def _excuses(self, value: bytes) -> bool:
        if "check" in self._table and not CHECKS[self._table["check"]](value):
            return True
        if self._unless and self._unless.search(value.lower()):
            return True
        return bool(self._unless_cased and self._unless_cased.search(value))

    def _fits_context(self, lowered: bytes, start: int, end: int) -> bool:
        if not self._context and not self._unless_context:
            return True
        cut = lowered[max(0, start - REACH) : start] + b"\0" + lowered[end : end + REACH]
        surroundings = cut.decode(errors="ignore").encode()
        if self._context and not self._context.search(surroundings):
            return False
        return not (self._unless_context and self._unless_context.search(surroundings))


class Redactor:
    """Applies rule tables that have passed `schema.secret_rules.check_rule`."""

    def __init__(self, rules: Iterable[Mapping[str, Any]]) -> None:
        self._rules: list[_Rule] = []
        users: dict[tuple[str, bool], tuple[list[int], list[int]]] = {}
        for index, table in enumerate(rules):
            self._rules.append(_Rule(table))
            for side, key in enumerate(("keywords", "with_keywords")):
                for keyword in table.get(key, ()):
                    users.setdefault((keyword, table.get("any_digit", False)), ([], []))[side].append(index)
        self._keyword_users = list(users.values())
        self._woken = lru_cache(_REMEMBERED_FINDS)(self._woken_by)
        self._keywords = re2.Set.SearchSet()
        for keyword, any_digit in users:
            self._keywords.Add(_as_pattern(keyword, any_digit))
        self._keywords.Compile()

    def redact(self, text: str, *, personal: bool = True) -> tuple[str, list[str]]:
        """Return the redacted text and one rule id for each hit."""
        data = text.encode()
        rule_ids: list[str] = []
        passes = 0
        while hits := self._find(data, personal):
            passes += 1
            if passes == MAX_PASSES:
                rule_id = self._rules[hits[0].rule_index].id
                return f"[REDACTED:{rule_id}]", [*rule_ids, rule_id]
            pieces, position = [], 0
            for hit in hits:
                rule_ids.append(self._rules[hit.rule_index].id)
                pieces += [data[position : hit.start], f"[REDACTED:{rule_ids[-1]}]".encode()]
                position = hit.end
            data = b"".join([*pieces, data[position:]])
        return (data.decode() if rule_ids else text), rule_ids

    def _find(self, data: bytes, personal: bool) -> list[_Hit]:
        markers: list[tuple[int, int]] = []
        if b"[REDACTED:" in data:
            data, markers = self._blank_markers(data)
        lowered = data.lower()
        found = self._keywords.Match(lowered)
        if not (woken := found and self._woken(*found)):
            return []
        hits = [
            _Hit(start, end, index)
            for index in woken
            if personal or not self._rules[index].personal
            for start, end in self._rules[index].spans(data, lowered)
            if not _overlaps(markers, start, end)
        ]
        return _merged(hits) if hits else hits

    def _woken_by(self, *keywords: int) -> list[int]:
        first: set[int] = set()
        second: set[int] = set()
        for keyword in keywords:
            as_first, as_second = self._keyword_users[keyword]
            first.update(as_first)
            second.update(as_second)
        return [index for index in first if index in second or not self._rules[index].needs_second_keyword]

    @cached_property
    def _marker(self) -> Any:
        return re2.compile(MARKER)

    def _blank_markers(self, data: bytes) -> tuple[bytes, list[tuple[int, int]]]:
        spans = [match.span() for match in self._marker.finditer(data)]
        blanked = bytearray(data)
        for start, end in spans:
            blanked[start:end] = b"*" * (end - start)
        return bytes(blanked), spans


def _overlaps(spans: list[tuple[int, int]], start: int, end: int) -> bool:
    following = bisect_right(spans, start, key=lambda span: span[1])
    return following < len(spans) and spans[following][0] < end


def _merged(hits: list[_Hit]) -> list[_Hit]:
    merged: list[_Hit] = []
    for hit in sorted(hits):
        if merged and hit.start < merged[-1].end:
            last = merged[-1]
            merged[-1] = _Hit(last.start, max(last.end, hit.end), min(last.rule_index, hit.rule_index))
        else:
            merged.append(hit)
    return merged
