"""Checks what a caller gives to `record` and `observe`, and names what is wrong with it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from otel_journal.errors import InvalidInput
from otel_journal.schema import Field, Schema


def flag_name(field: str) -> str:
    return "--" + re.sub(r"[A-Z]", lambda capital: f"-{capital[0].lower()}", field)


def caller_fields(schema: Schema, kind: str) -> dict[str, Field]:
    return {key: spec for key, spec in schema.fields(kind).items() if spec.get("flag")}


def entry_data(
    schema: Schema, kind: str, given: Mapping[str, Any], anchors: Iterable[str], influences: Iterable[str]
) -> dict[str, Any]:
    _check_kind(kind, schema.entry_kinds)
    fields = schema.fields(kind)
    data = _checked(kind, caller_fields(schema, kind), given)
    texts = [key for key, spec in schema.events[kind]["fields"].items() if "max" in spec]
    if kind == "constraint" and "statement" not in data:
        raise InvalidInput("A constraint needs --statement.")
    if not data.keys() & texts:
        raise InvalidInput(f"This {kind} says nothing. Give one or more of {', '.join(map(flag_name, texts))}.")
    data["anchors"] = _references("anchor", anchors, fields["anchors"], ("type", "ref"))
    data["influences"] = _references("influence", influences, fields["influences"], ("type", "role", "ref"))
    return data


def observation_data(schema: Schema, kind: str, given: Mapping[str, Any]) -> dict[str, Any]:
    _check_kind(kind, schema.manual_kinds)
    return _checked(kind, caller_fields(schema, kind), given)


def checked_text(name: str, value: Any, spec: Field) -> str:
    """Refuses what the policy would cut or drop, so that the caller loses nothing unawares."""
    if not isinstance(value, str):
        raise InvalidInput(f"{name} must be text.")
    if "enum" in spec and "fallback" not in spec and value not in spec["enum"]:
        raise InvalidInput(f"{name} must be one of {', '.join(spec['enum'])}.")
    if "pattern" in spec and not re.fullmatch(spec["pattern"], value):
        raise InvalidInput(f"{name} must match {spec['pattern']}.")
    if len(value) > spec.get("max", len(value)):
        raise InvalidInput(f"{name} has {len(value)} characters, and the limit is {spec['max']}.")
    return value


def _check_kind(kind: str, kinds: tuple[str, ...]) -> None:
    if kind not in kinds:
        raise InvalidInput(f"--kind must be one of {', '.join(kinds)}.")


def _checked(kind: str, fields: Mapping[str, Field], given: Mapping[str, Any]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name, value in given.items():
        key = re.sub(r"_([a-z])", lambda letter: letter[1].upper(), name)
        values = value if isinstance(value, list | tuple) else [value]
        values = [v.strip() if isinstance(v, str) else v for v in values]
        if not (values := [v for v in values if v not in (None, "")]):
            continue
        if key not in fields:
            known = ", ".join(map(flag_name, fields))
            raise InvalidInput(f"{flag_name(key)} is not a field of {kind}. Its fields are {known}.")
        spec = fields[key]
        texts = [checked_text(flag_name(key), v, spec) for v in values]
        _check_count(flag_name(key), texts, spec)
        data[key] = texts if spec["type"] == "strings" else texts[-1]
    return data


def _check_count(name: str, values: list[Any], spec: Field) -> None:
    if len(values) > spec.get("items", len(values)):
        raise InvalidInput(f"{name} is given {len(values)} times, and the limit is {spec['items']}.")


def _references(name: str, texts: Iterable[str], spec: Field, keys: tuple[str, ...]) -> list[dict[str, str]]:
    references = []
    for text in [texts] if isinstance(texts, str) else texts:
        parts = (part.strip() for part in str(text).split(":", len(keys) - 1))
        reference = {key: part for key, part in zip(keys, parts, strict=False) if part}
        optional = {"ref"} if reference.get("type") == "model_knowledge" else set()
        if set(keys) - optional - reference.keys():
            types = ", ".join(spec["fields"]["type"]["enum"])
            raise InvalidInput(f"--{name} takes {':'.join(keys).upper()}. The types are {types}.")
        for key, part in reference.items():
            checked_text(f"The {key} of an --{name}", part, spec["fields"][key])
        references.append(reference)
    _check_count(f"--{name}", references, spec)
    return references
