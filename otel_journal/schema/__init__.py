"""The schema: events, their fields, and each field's type, limit and privacy class."""

from otel_journal.schema.compiler import compile_policy
from otel_journal.schema.loader import PROFILES, SHARED_DISCLOSURES, Field, Schema, load_schema

__all__ = ["PROFILES", "SHARED_DISCLOSURES", "Field", "Schema", "compile_policy", "load_schema"]
