"""Load and check secret rules. `privacy.secrets` says what each key does."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import re2

from otel_journal.schema.packaged import read_table

_REQUIRED = ("id", "keywords", "pattern")
_SWITCHES = ("ignore_case", "personal")
_LISTS = ("keywords", "with_keywords", "unless", "unless_cased")
_KEYS = sorted({*_REQUIRED, *_SWITCHES, *_LISTS})


@cache
def default_rules() -> list[dict[str, Any]]:
    """The built-in rules. The list is shared: copy it before adding to it."""
    return expand_rules(read_table("secrets.toml"))


def expand_rules(document: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The document's rules, with each `{{name}}` in a pattern replaced by that entry of `[fragments]`."""
    fragments: dict[str, str] = {}

    def expand(pattern: str) -> str:
        return re.sub(r"\{\{(\w+)\}\}", lambda name: f"(?:{fragments[name[1]]})", pattern)

    for name, fragment in document.get("fragments", {}).items():
        fragments[name] = expand(fragment)
    rules = [dict(rule) for rule in document.get("rules", ())]
    for rule in rules:
        rule["pattern"] = expand(rule["pattern"])
        for key in ("unless", "unless_cased"):
            if key in rule:
                rule[key] = [expand(pattern) for pattern in rule[key]]
    return rules


def check_rule(rule: object) -> None:
    """Raise ValueError, starting with the key at fault, unless both engines can run the rule alike."""
    if not isinstance(rule, Mapping):
        raise ValueError("a secret rule must be a table with id, keywords and pattern")
    for key, value in rule.items():
        _check_type(key, value)
    for key in _REQUIRED:
        if not rule.get(key):
            raise ValueError(f"{key}: required, and must not be empty")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", rule["id"]):
        raise ValueError("id: use up to 64 of a-z, 0-9, '-', '_' and '.', starting with a letter or digit")
    _check_pattern("pattern", rule["pattern"], lowered=rule.get("ignore_case", False))
    for key in ("unless", "unless_cased"):
        for pattern in rule.get(key, ()):
            _check_pattern(key, pattern, lowered=key == "unless")


def _check_type(key: str, value: object) -> None:
    if key not in _KEYS:
        raise ValueError(f"{key}: unknown key; a secret rule takes {', '.join(_KEYS)}")
    if key in _SWITCHES:
        if not isinstance(value, bool):
            raise ValueError(f"{key}: must be true or false")
    elif key in _LISTS:
        if not isinstance(value, list) or not all(isinstance(item, str) and item for item in value):
            raise ValueError(f"{key}: must be a list of non-empty strings")
    elif not isinstance(value, str):
        raise ValueError(f"{key}: must be a string")


def _check_pattern(key: str, pattern: str, *, lowered: bool) -> None:
    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(pattern, options)
        # The engine joins `unless` patterns, which an open \Q would swallow.
        re2.compile(f"(?:{pattern})", options)
    except re2.error as error:
        raise ValueError(f"{key}: not valid RE2: {error.args[0].decode(errors='replace')}") from None
    syntax = r"\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\.|\(\?P?<\w+>|\(\?[a-zA-Z-]+[:)]"
    for token in re.findall(syntax, pattern):
        if token == r"\C":
            raise ValueError(rf"{key}: \C is not available in the Collector processor")
        if re.match(r"\(\?[msU]*i", token):
            raise ValueError(f"{key}: (?i) folds Unicode; write lower case and set ignore_case = true")
    literals = re.sub(syntax, "", pattern)
    if lowered and re.search("[A-Z]", literals.replace("A-Z", "") if "a-z" in literals else literals):
        raise ValueError(f"{key}: it is matched against lower-cased text, so capitals would never match")
