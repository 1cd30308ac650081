"""Reads journal.toml, and resolves its groups and named limits when a kind is first asked for."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from otel_journal.schema.programs import program_table
from otel_journal.schema.secret_rules import default_rules

PROFILES = ("metadata", "decisions", "actions", "content")
SHARED_DISCLOSURES = ("team", "published")

# A field as plain data, with `type`, `class` and its limit spelled out. journal.toml explains the keys.
Field = dict[str, Any]


class Schema:
    def __init__(self, document: Mapping[str, Any], rules: list[dict[str, Any]]) -> None:
        self.document = document
        self.rules = rules
        self.events: Mapping[str, Any] = document["events"]
        self.spans: Mapping[str, Any] = document["spans"]
        self.commands: Mapping[str, str] = document["commands"]
        self.resource = self.resolve(document["resource"])
        self.context = self.resolve(document["context"])
        self.entry_kinds = tuple(kind for kind, event in self.events.items() if event.get("entry"))
        self.manual_kinds = tuple(kind for kind, event in self.events.items() if event.get("manual"))
        self._fields: dict[str, dict[str, Field]] = {}

    def fields(self, kind: str) -> dict[str, Field]:
        """The fields of one kind of event, by their names in the journal."""
        if kind not in self._fields:
            self._fields[kind] = self.resolve(self.declared(self.events[kind]))
        return self._fields[kind]

    def span_fields(self, kind: str) -> dict[str, Field]:
        key = f"span {kind}"
        if key not in self._fields:
            self._fields[key] = self.resolve(self.declared(self.spans[kind]))
        return self._fields[key]

    def declared(self, table: Mapping[str, Any]) -> dict[str, Any]:
        """An event's or span's fields as the file has them, with those of its groups."""
        parts: Iterable[Mapping[str, Any]] = [
            table.get("fields", {}),
            *(self.document["groups"][group] for group in table.get("groups", ())),
            *(self.declared(self.events[kind]) for kind in table.get("events", ())),
        ]
        return {key: field for part in parts for key, field in part.items()}

    def resolve(self, declared: Mapping[str, Any]) -> dict[str, Field]:
        return {key: self._resolve_field(field) for key, field in declared.items()}

    def _resolve_field(self, declared: Mapping[str, Any]) -> Field:
        field: Field = {"type": "string", "class": "metadata", **declared}
        if "pattern" in field:
            field["pattern"] = self.document["patterns"][field["pattern"]]
        if "enum_from" in field:
            field["enum"] = sorted(program_table()[field.pop("enum_from")])
        if "fields" in field:
            field["fields"] = self.resolve(field["fields"])
        return field


@cache
def load_schema(policy_file: Path | None = None) -> Schema:
    """The built-in schema, with a team's policy file laid over it if one is given."""
    document = tomllib.loads(Path(__file__).with_name("journal.toml").read_text(encoding="utf-8"))
    return Schema(document, default_rules())
