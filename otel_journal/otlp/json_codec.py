"""OTLP JSON, which is not protobuf's JSON: ids are hex and enums are integers.

Reading does not use `json_format`, which misreads hex ids as base64 and quotes values in its errors.
"""

import base64
import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from otel_journal.otlp.signals import SIGNALS, Signal

MAX_NESTING = 64
"""Messages within messages. Protobuf's parsers stop at 100, so what is read here can be sent on."""

_ID_BYTES = {"traceId": 16, "spanId": 8, "parentSpanId": 8}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"OTLP JSON is nested more than {MAX_NESTING} levels deep"


def to_json(message: Message) -> dict[str, Any]:
    document = MessageToDict(message, use_integers_for_enums=True)
    _write_ids_as_hex(document)
    return document


def from_json(data: bytes | str, signal: Signal | None = None) -> tuple[Signal, Message]:
    """Read one export request. A ValueError names the cause, and never quotes the input."""
    document = _load(data)
    present = [each for each in SIGNALS.values() if _fields(each.request_class.DESCRIPTOR).keys() & document]
    if signal is None:
        if len(present) != 1:
            raise ValueError("OTLP JSON needs exactly one of resourceLogs, resourceSpans and resourceMetrics")
        signal = present[0]
    elif present and signal not in present:
        raise ValueError(f"OTLP JSON holds {present[0].name} where {signal.name} are expected")
    return signal, read_message(document, signal.request_class)


def read_message(document: dict[str, Any], message_class: type[Message]) -> Message:
    """Any OTLP message, from parsed JSON."""
    return message_class(**_arguments(document, message_class.DESCRIPTOR, MAX_NESTING))


def _write_ids_as_hex(node: dict[str, Any]) -> None:
    for key, value in node.items():
        if key in _ID_BYTES:
            node[key] = base64.b64decode(value).hex()
        elif isinstance(value, dict):
            _write_ids_as_hex(value)
        elif isinstance(value, list):
            for item in value:
                if isinstance(item, dict):
                    _write_ids_as_hex(item)


def _load(data: bytes | str) -> dict[str, Any]:
    try:
        document = json.loads(data.removeprefix("\ufeff") if isinstance(data, str) else data)
    except UnicodeDecodeError as error:
        raise ValueError(f"OTLP JSON is not UTF-8 (byte {error.start})") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError:
        raise ValueError("OTLP JSON holds a number that is too long") from None
    if not isinstance(document, dict):
        raise ValueError("OTLP JSON must be an object")
    return document


class _Field(NamedTuple):
    name: str
    label: str
    repeated: bool
    message_type: Any
    expected: str
    convert: Callable[[Any], Any]


def _arguments(node: dict[str, Any], descriptor: Any, levels_left: int) -> dict[str, Any]:
    """The keyword arguments that build the message which `node` describes."""
    if not levels_left:
        raise ValueError(_TOO_DEEP)
    fields = _fields(descriptor)
    arguments = {}
    for key, value in node.items():
        field = fields.get(key)
        if field is None or value is None:
            continue
        if not field.repeated:
            arguments[field.name] = _value(value, field, levels_left)
        elif isinstance(value, list):
            arguments[field.name] = [_value(item, field, levels_left) for item in value]
        else:
            raise ValueError(f"OTLP JSON: {field.label} must be a list")
    return arguments


def _value(value: Any, field: _Field, levels_left: int) -> Any:
    try:
        converted = field.convert(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"OTLP JSON: {field.label} must be {field.expected}") from None
    return _arguments(converted, field.message_type, levels_left - 1) if field.message_type else converted


@cache
def _fields(descriptor: Any) -> dict[str, _Field]:
    return {
        key: _Field(
            field.name,
            f"{descriptor.name}.{field.json_name}",
            field.is_repeated,
            field.message_type,
            *_reader(field),
        )
        for field in descriptor.fields
        for key in (field.json_name, field.name)
    }


def _reader(field: Any) -> tuple[str, Callable[[Any], Any]]:
    if size := _ID_BYTES.get(field.json_name):
        return f"{2 * size} hex digits", lambda value: _id(value, size)
    if field.type == FieldDescriptor.TYPE_BYTES:
        return "base64", _bytes
    if field.enum_type:
        numbers = {each.name: each.number for each in field.enum_type.values}
        return "an integer", lambda value: _integer(numbers.get(value, value), -(2**31), 2**31)
    return _READERS[field.cpp_type]


def _of_type(value: Any, *types: type) -> Any:
    if type(value) not in types:
        raise TypeError
    return value


def _id(value: Any, size: int) -> bytes:
    identifier = bytes.fromhex(value)
    if len(identifier) not in (0, size):
        raise ValueError
    return identifier


def _bytes(value: Any) -> bytes:
    # Protobuf's JSON allows the URL-safe alphabet, and no padding.
    text = _of_type(value, str).rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)


def _string(value: Any) -> str:
    # JavaScript senders cut strings in the middle of an emoji; that must not cost the whole batch.
    text: str = _of_type(value, str)
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def _integer(value: Any, least: int, limit: int) -> int:
    number = int(_of_type(value, int, str, float))
    if not least <= number < limit or (isinstance(value, float) and number != value):
        raise ValueError
    return number


_READERS: dict[int, tuple[str, Callable[[Any], Any]]] = {
    FieldDescriptor.CPPTYPE_MESSAGE: ("an object", lambda value: _of_type(value, dict)),
    FieldDescriptor.CPPTYPE_STRING: ("a string", _string),
    FieldDescriptor.CPPTYPE_BOOL: ("true or false", lambda value: _of_type(value, bool)),
    FieldDescriptor.CPPTYPE_DOUBLE: ("a number", lambda value: float(_of_type(value, float, int, str))),
    FieldDescriptor.CPPTYPE_INT32: ("a 32-bit integer", lambda value: _integer(value, -(2**31), 2**31)),
    FieldDescriptor.CPPTYPE_INT64: ("a 64-bit integer", lambda value: _integer(value, -(2**63), 2**63)),
    FieldDescriptor.CPPTYPE_UINT32: ("an unsigned 32-bit integer", lambda value: _integer(value, 0, 2**32)),
    FieldDescriptor.CPPTYPE_UINT64: ("an unsigned 64-bit integer", lambda value: _integer(value, 0, 2**64)),
}
