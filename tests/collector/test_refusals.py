"""Bad requests and bad settings get a clear refusal."""

import gzip
import json
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest

from otel_journal.schema import compile_policy
from tests.privacy.otlp_cases import capture
from tests.rig.collector import Collector, fetch

PROTOBUF, JSON = {"Content-Type": "application/x-protobuf"}, {"Content-Type": "application/json"}


def post(collector, body, headers):
    with closing(HTTPConnection("127.0.0.1", collector.ports["http"], timeout=20)) as connection:
        with suppress(ConnectionError):  # The answer can come before the body has gone.
            connection.request("POST", "/v1/logs", body, collector.headers | headers)
        return connection.getresponse().status


def nested_protobuf(depth):
    """A log body of arrays within arrays. Protobuf's own encoder would refuse to write it."""
    prefixes, size = [], 0
    for number in [*[1, 5] * depth, 5, 2, 2, 1]:
        prefix, rest = bytearray([number << 3 | 2]), size
        while rest > 127:
            prefix.append(rest & 127 | 128)
            rest >>= 7
        prefixes.append(prefix + bytes([rest]))
        size += len(prefixes[-1])
    return b"".join(reversed(prefixes))


def nested_json(depth):
    value = '{"arrayValue":{"values":[' * depth + "]}}" * depth
    return ('{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":' + value + "}]}]}]}").encode()


def test_bad_requests_are_refused_and_the_collector_lives_on(start, sink):
    collector, good = start(), capture("claude-code/content-logs").SerializeToString()
    started = collector.log
    assert post(collector, nested_protobuf(3), PROTOBUF) == post(collector, nested_json(3), JSON) == 200
    oversized = good * (17 * 2**20 // len(good))
    bad = {
        "oversized": (oversized, PROTOBUF),
        "oversized once unpacked": (gzip.compress(oversized, 1), PROTOBUF | {"Content-Encoding": "gzip"}),
        "nested protobuf": (nested_protobuf(100_000), PROTOBUF),
        "nested JSON": (nested_json(100_000), JSON),
        "cut protobuf": (good[:-9], PROTOBUF),
        "cut JSON": (b'{"resourceLogs":[{"scopeLogs', JSON),
        "not gzip": (good, PROTOBUF | {"Content-Encoding": "gzip"}),
        "not OTLP": (b"<html>", {"Content-Type": "text/html"}),
    }
    statuses = {name: post(collector, *request) for name, request in bad.items()}
    assert {name: status for name, status in statuses.items() if status not in (400, 413, 415)} == {}
    assert not sink.requests
    assert post(collector, good, PROTOBUF) == 200
    assert sink.logs()
    assert fetch(collector.address("health"))
    assert collector.log == started


def test_a_sender_needs_the_token(start, sink):
    collector, request = start(), capture("claude-code/default-logs")
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        collector.send(request, headers=headers)
        collector.send(request, "grpc", headers=headers)
    assert post(collector, b"", PROTOBUF | {"Authorization": "Bearer "}) == 401
    assert not sink.requests


@pytest.mark.parametrize("token", [None, ""])
def test_without_a_token_it_does_not_start(start, token):
    with pytest.raises(RuntimeError, match="no bearer token"):
        start(collector_token=token)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("PSEUDONYM_KEY", "fifteen-letters", "pseudonym_key must be at least 16 bytes"),
        ("PROFILE", "all", 'no profile "all": use metadata, decisions, actions, content'),
        ("POLICY_FILE", "missing.json", "missing.json: no such file"),
        ("POLICY_FILE", "team.toml", "otel-journal policy compile --policy FILE"),
        ("POLICY_FILE", "later.json", "format version 2"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, sink, variable, value, message):
    (tmp_path / "team.toml").write_text("[[rules]]\n")
    (tmp_path / "later.json").write_text(json.dumps(compile_policy() | {"version": 2}))
    env = {f"AGENT_JOURNAL_{variable}": tmp_path / value if variable == "POLICY_FILE" else value}
    done = Collector(tmp_path, backend=sink.url, env=env).validate()
    assert done.returncode == 1
    assert message in done.stderr
    assert "fifteen-letters" not in done.stdout + done.stderr
