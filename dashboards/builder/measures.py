"""What a panel asks of log records, in no backend's language. Fields have their OTLP names."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

UID = "log.record.uid"


@dataclass(frozen=True)
class Condition:
    fields: tuple[str, ...]  # It holds if it holds for any.
    test: Literal["in", "not in", "contains"]
    values: tuple[str, ...]


def one_of(field: str, *values: str) -> Condition:
    return Condition((field,), "in", values)


def other_than(field: str, value: str) -> Condition:
    return Condition((field,), "not in", (value,))


def present(field: str) -> Condition:
    return other_than(field, "")


@dataclass(frozen=True)
class Records:
    """Log records of one service, so that no sum mixes otel-journal's with a harness's own."""

    service: str
    conditions: tuple[Condition, ...]
    filters: dict[str, str] = field(default_factory=dict)  # A dashboard variable → the field that it narrows
    exclusion: "Exclusion | None" = None

    def where(self, *conditions: Condition) -> Self:
        return replace(self, conditions=(*self.conditions, *conditions))

    def unless(self, key: str, others: "Records", their_key: str | None = None, window: str | None = None) -> Self:
        return replace(self, exclusion=Exclusion(key, others, their_key or key, window))


@dataclass(frozen=True)
class Exclusion:
    """Leaves out a record whose `key` is the `their_key` of another, in the last `window` or the whole range."""

    key: str
    others: Records
    their_key: str
    window: str | None


@dataclass(frozen=True)
class Total:
    """The sum of a field, or without one the count of records."""

    records: Records
    field: str | None = None


@dataclass(frozen=True)
class Distinct:
    records: Records
    field: str


@dataclass(frozen=True)
class Quantile:
    records: Records
    field: str
    rank: float


@dataclass(frozen=True)
class Latest:
    """For a cumulative field or a gauge: the sum, over each `per`, of its last value."""

    records: Records
    field: str
    per: str


@dataclass(frozen=True)
class Share:
    part: Total
    whole: Total

    @property
    def records(self) -> Records:
        return self.whole.records


Measure = Total | Distinct | Quantile | Latest | Share
# A table's column → the fields that fill it. A record has one of them at most.
Columns = Mapping[str, tuple[str, ...]]
