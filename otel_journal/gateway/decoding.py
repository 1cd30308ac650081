"""From a request's bytes to its message, refusing what would cost far more than its size suggests."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError, Message

from otel_journal.gateway.refusals import Reason, Refusal
from otel_journal.gateway.settings import Settings
from otel_journal.otlp.json_codec import from_json
from otel_journal.otlp.signals import METRICS, Signal

# Two bytes on the wire can become a message of 140 in memory. Each list item begins with one of
# these bytes, so their number bounds the cost of parsing before it is paid.
_PROTOBUF_ITEM_MARKS = bytes(number << 3 | 2 for number in range(1, 14))
_JSON_ITEM_MARKS = b"{,"
_BYTES_PER_ITEM = 8
_ITEMS_ALWAYS_ALLOWED = 2**21


class Body(NamedTuple):
    content: bytes
    is_json: bool = False
    gzipped: bool = False


def check_size(size: int, settings: Settings) -> None:
    if size > settings.max_request_bytes:
        raise Refusal(Reason.TOO_LARGE, f"more than {settings.max_request_bytes} bytes")


def decode(signal: Signal, body: Body, settings: Settings) -> Message:
    content = _unzip(body.content, settings.max_request_bytes + 1) if body.gzipped else body.content
    check_size(len(content), settings)
    max_items = max(_ITEMS_ALWAYS_ALLOWED, settings.max_request_bytes // _BYTES_PER_ITEM)
    marks = _JSON_ITEM_MARKS if body.is_json else _PROTOBUF_ITEM_MARKS
    if len(content) > max_items and len(content) - len(content.translate(None, marks)) > max_items:
        raise Refusal(Reason.TOO_LARGE, f"more than about {max_items} fields")
    try:
        request = from_json(content, signal)[1] if body.is_json else signal.request_class.FromString(content)
    except DecodeError:
        raise Refusal(Reason.MALFORMED, "not OTLP protobuf, or nested too deeply") from None
    except ValueError as error:
        raise Refusal(Reason.MALFORMED, str(error)) from None
    for what, count in _sizes(signal, request):
        if count > settings.max_records:
            raise Refusal(Reason.TOO_LARGE, f"more than {settings.max_records} {what}")
    return request


def _unzip(content: bytes, most: int) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read(most)
    except (OSError, EOFError, zlib.error):
        raise Refusal(Reason.MALFORMED, "not valid gzip") from None


def _sizes(signal: Signal, request: Any) -> Iterator[tuple[str, int]]:
    """Outermost first, so that a level is walked only once it is known to be small."""
    resources = getattr(request, request.DESCRIPTOR.fields[0].name)
    yield "resources", len(resources)
    scopes = [getattr(each, each.DESCRIPTOR.fields_by_number[2].name) for each in resources]
    yield "scopes", sum(map(len, scopes))
    if signal is METRICS:
        yield "metrics", sum(len(scope.metrics) for group in scopes for scope in group)
    yield "records", signal.count(request)
