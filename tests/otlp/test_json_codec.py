import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otel_journal.otlp.json_codec import from_json, to_json
from otel_journal.otlp.signals import LOGS, METRICS, TRACES

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def logs(record):
    return json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})


def only_record(data):
    return from_json(data)[1].resource_logs[0].scope_logs[0].log_records[0]


def test_ids_are_hex_and_enums_are_integers_at_every_level():
    ids = {"traceId": "ab" * 16, "spanId": "cd" * 8}
    span = {**ids, "parentSpanId": "ef" * 8, "kind": 3, "endTimeUnixNano": "12", "links": [ids]}
    metric = {"sum": {"aggregationTemporality": 1, "dataPoints": [{"asInt": "0", "exemplars": [ids]}]}}
    for signal, document in {
        TRACES: {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]},
        METRICS: {"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]},
    }.items():
        detected, request = from_json(json.dumps(document))
        assert (detected, signal.count(request), to_json(request)) == (signal, 1, document)
        assert b"\xab" * 16 in request.SerializeToString()


def test_what_senders_may_vary_is_read():
    record = only_record(
        logs(
            {
                "traceId": "AB" * 16,
                "spanId": "",
                "timeUnixNano": 1_700_000_000_000_000_001,
                "severityNumber": "SEVERITY_NUMBER_WARN",
                "event_name": "cut \ud83d",
                "body": None,
                "fromTheFuture": {"traceId": 1},
            }
        )
    )
    assert (record.trace_id, record.span_id) == (b"\xab" * 16, b"")
    assert (record.time_unix_nano, record.severity_number) == (1_700_000_000_000_000_001, 13)
    assert record.event_name == "cut \ufffd"


@pytest.mark.parametrize("encode", [str, str.encode])
def test_a_bom_and_crlf_change_nothing(encode):
    assert only_record(encode("\ufeff" + logs({"eventName": "é"}) + "\r\n")).event_name == "é"


def test_an_empty_request_needs_its_signal_named():
    assert from_json("{}", LOGS) == (LOGS, LOGS.request_class())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "not valid JSON"),
        ('{"canary', "line 1, column 2"),
        (b'{"canary\xff": 1}', "not UTF-8"),
        ('["canary"]', "must be an object"),
        ('{"canary": 1}', "exactly one of"),
        ('{"resourceLogs": [], "resourceSpans": []}', "exactly one of"),
        ('{"resourceLogs": "canary"}', "resourceLogs must be a list"),
        (logs("canary"), "logRecords must be an object"),
        (logs({"traceId": "canary"}), "traceId must be 32 hex digits"),
        (logs({"spanId": "abcd"}), "spanId must be 16 hex digits"),
        (logs({"timeUnixNano": "canary"}), "timeUnixNano must be an unsigned"),
        (logs({"timeUnixNano": -1}), "timeUnixNano must be an unsigned"),
        (logs({"body": {"intValue": 1.5}}), "intValue must be a 64-bit integer"),
        (logs({"body": {"bytesValue": "canary!"}}), "bytesValue must be base64"),
        pytest.param("9" * 5000, "too long", id="long number"),
        pytest.param("[" * 100_000, "nested more than 64", id="deep JSON"),
        pytest.param(
            logs({"body": json.loads('{"arrayValue":{"values":[' * 40 + "]}}" * 40)}),
            "nested more than 64",
            id="deep value",
        ),
    ],
)
def test_an_error_names_the_cause_and_quotes_nothing(data, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        from_json(data)
    assert "canary" not in str(caught.value)


def test_another_signal_is_an_error_and_not_an_empty_request():
    with pytest.raises(ValueError, match="logs where traces are expected"):
        from_json(logs({}), TRACES)


SCALARS = {
    "string_value": st.text(),
    "int_value": st.integers(-(2**63), 2**63 - 1),
    "double_value": st.floats(allow_nan=False),
    "bool_value": st.booleans(),
    "bytes_value": st.binary(),
    "array_value": st.just({}),
}
ANY_VALUE = st.recursive(
    st.one_of([st.fixed_dictionaries({kind: values}) for kind, values in SCALARS.items()]),
    lambda inner: st.lists(inner).map(lambda items: {"array_value": {"values": items}}),
    max_leaves=6,
)


@seeded
@given(ANY_VALUE)
def test_any_value_survives_the_round_trip(value):
    request = LOGS.request_class(resource_logs=[{"scope_logs": [{"log_records": [{"body": value}]}]}])
    assert from_json(json.dumps(to_json(request), allow_nan=False)) == (LOGS, request)


KEYS = st.sampled_from(["body", "attributes", "value", "traceId", "flags", "severityNumber", "doubleValue"])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(st.dictionaries(KEYS, ANY_JSON, max_size=2))
def test_any_json_is_read_or_refused_in_our_own_words(record):
    try:
        outcome = f"read {LOGS.count(from_json(logs(record))[1])}"
    except ValueError as error:
        outcome = str(error)
    assert outcome == "read 1" or outcome.startswith("OTLP JSON: ")
