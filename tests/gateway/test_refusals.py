"""Bad requests get a clear refusal, nothing of them goes on, and the gateway lives."""

import gzip
import json
import socket
import threading
from urllib.parse import urlsplit

import grpc
import pytest
import trustme
from google.rpc.status_pb2 import Status

from otel_journal.errors import JournalError
from otel_journal.gateway import Settings
from otel_journal.otlp.client import Verdict
from otel_journal.otlp.signals import LOGS
from tests.gateway.samples import CALL, counters, fetch, logs, record

JSON = {"Content-Type": "application/json"}
GZIP = {"Content-Encoding": "gzip"}
GOOD = logs(CALL).SerializeToString()


def nested_protobuf():
    request = logs(CALL)
    value = request.resource_logs[0].scope_logs[0].log_records[0].body
    for _ in range(200):
        value = value.array_value.values.add()
    return request.SerializeToString()


def connect(gateway):
    address = urlsplit(gateway.url)
    return socket.create_connection((address.hostname, address.port), timeout=30)


def channel(gateway):
    return grpc.insecure_channel(urlsplit(gateway.grpc_url).netloc, [("grpc.enable_http_proxy", 0)])


BAD_REQUESTS = {
    "not protobuf": (b"\xffcanary", {}, 400, "not OTLP protobuf"),
    "cut protobuf": (GOOD[:-3], {}, 400, "not OTLP protobuf"),
    "deep protobuf": (nested_protobuf(), {}, 400, "nested too deeply"),
    "not JSON": (b'{"canary', JSON, 400, "not valid JSON"),
    "wrong JSON": (b'{"resourceLogs": "canary"}', JSON, 400, "must be a list"),
    "deep JSON": (b"[" * 50_000, JSON, 400, "nested more than"),
    "not gzip": (b"canary", GZIP, 400, "not valid gzip"),
    "cut gzip": (gzip.compress(GOOD)[:-6], GZIP, 400, "not valid gzip"),
    "large": (bytes(3_000_000), {}, 413, "more than 100000 bytes"),
    "large in chunks": ([bytes(60_000)] * 4, {}, 413, "more than 100000 bytes"),
    "large when unzipped": (gzip.compress(bytes(20_000_000)), GZIP, 413, "more than 100000 bytes"),
    "many records": (logs(*[{}] * 101).SerializeToString(), {}, 413, "more than 100 records"),
    "many resources": (b"\n\0" * 101, {}, 413, "more than 100 resources"),
    "another type": (GOOD, {"Content-Type": "text/canary"}, 415, "application/x-protobuf"),
    "another encoding": (GOOD, {"Content-Encoding": "br"}, 415, "gzipped"),
}


@pytest.mark.parametrize(("body", "headers", "status", "cause"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_a_bad_request_is_refused_with_its_cause(start, sink, body, headers, status, cause):
    gateway = start(max_request_bytes=100_000, max_records=100, grpc=None)
    response = fetch(gateway.url, "/v1/logs", body, headers)
    message = json.loads(response.body)["message"] if headers is JSON else Status.FromString(response.body).message
    assert response.status == status
    assert cause in message
    assert "canary" not in message
    assert (sink.requests, sum(counters(gateway.url).values())) == ([], 1)
    assert fetch(gateway.url, "/v1/logs", GOOD).status == 200


@pytest.mark.parametrize(("opening", "item", "headers"), [(b"", b"\n\0", {}), (b'{"resourceLogs":[', b"{},", JSON)])
def test_millions_of_empty_items_are_refused_unparsed(start, opening, item, headers):
    response = fetch(start(grpc=None).url, "/v1/logs", opening + item * 3_000_000, headers)
    assert response.status == 413
    assert b"fields" in response.body


@pytest.mark.parametrize("compress", [True, False])
def test_a_sender_is_told_to_split_what_is_too_large(start, sink, send, compress):
    gateway = start(max_request_bytes=10_000)
    large = logs(record("agent_journal.tool.call", {"padding": "x" * 50_000}))
    assert send(gateway, large, gzip=compress).verdict is Verdict.TOO_LARGE
    assert sink.requests == []
    assert send(gateway, logs(CALL)).verdict is Verdict.ACCEPTED


@pytest.mark.parametrize("body", [b"\xffcanary", nested_protobuf()], ids=["malformed", "deep"])
def test_bad_grpc_messages_are_invalid_arguments(start, body):
    with channel(start()) as connection:
        with pytest.raises(grpc.RpcError) as caught:
            connection.unary_unary(LOGS.grpc_method)(body)
        assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT
        assert connection.unary_unary(LOGS.grpc_method)(GOOD) == b""


def test_other_paths_and_methods(start):
    url = start().url
    assert (fetch(url, "/v1/profiles", GOOD).status, fetch(url, "/v1/logs").status) == (404, 405)


def test_an_upload_that_stalls_gives_its_place_back(start):
    gateway = start(max_in_flight=1, upload_timeout=0.3)
    with connect(gateway) as connection:
        connection.sendall(
            b"POST /v1/logs HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 503")
    assert fetch(gateway.url, "/v1/logs", GOOD).status == 200


def test_a_grpc_call_that_sends_nothing_is_ended(start):
    done = threading.Event()
    with channel(start(upload_timeout=0.2)) as connection, pytest.raises(grpc.RpcError) as caught:
        connection.stream_unary(LOGS.grpc_method)(iter(done.wait, True), timeout=30)
    done.set()
    assert caught.value.code() is grpc.StatusCode.CANCELLED


def test_broken_http_is_not_logged(start, caplog):
    caplog.set_level("DEBUG")
    with connect(start()) as connection:
        connection.sendall(b"POST /v1/logs HTTP/1.1\r\nAuthorization canary\0\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert "canary" not in caplog.text


def test_a_policy_that_fails_lets_nothing_through_and_logs_no_value(start, sink, send, monkeypatch, caplog):
    gateway = start()
    monkeypatch.setattr(gateway.policy, "apply", lambda request: int(str(request)[-150:] + "canary"))
    assert send(gateway, logs(CALL)).verdict is Verdict.REJECTED
    assert sink.requests == []
    assert "ValueError" in caplog.text
    assert "canary" not in caplog.text


@pytest.mark.parametrize("authorization", [None, "", "Bearer", "Bearer three", "Bearer on", "Basic one", "one"])
def test_a_sender_without_a_token_keeps_its_data(start, sink, send, authorization):
    headers = {} if authorization is None else {"Authorization": authorization}
    reply = send(start(tokens=["one", "two"]), logs(CALL), headers=headers)
    assert (reply.verdict, sink.requests) == (Verdict.HELD, [])
    assert "credentials refused" in reply.cause


def test_any_listed_token_is_good_and_probes_need_none(start, send):
    gateway = start(tokens=["one", "two"])
    for value in ("Bearer one", "bearer two"):
        assert send(gateway, logs(CALL), headers={"Authorization": value}).verdict is Verdict.ACCEPTED
    assert [fetch(gateway.url, path).status for path in ("/healthz", "/metrics")] == [200, 200]
    refused = fetch(gateway.url, "/v1/logs", GOOD, {"Authorization": "Bearer \xff"})
    assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_tls_on_both_listeners(start, send, tmp_path):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert")
    certificate.private_key_pem.write_to_path(tmp_path / "key")
    gateway = start(tls_cert=tmp_path / "cert", tls_key=tmp_path / "key")
    assert "not trusted" in send(gateway, logs(CALL)).cause
    assert send(gateway, logs(CALL), ca_file=tmp_path / "ca").verdict is Verdict.ACCEPTED


@pytest.mark.parametrize("address", ["0.0.0.0:4318", "[::]:4318"])
def test_beyond_loopback_needs_a_token_or_consent(tmp_path, address):
    with pytest.raises(JournalError, match="without a token"):
        Settings(tmp_path).listening_address(address)
    for settings in (Settings(tmp_path, tokens=["one"]), Settings(tmp_path, allow_unauthenticated=True)):
        assert str(settings.listening_address(address)) == address


@pytest.mark.parametrize("address", ["localhost:1", "[::1]:1", ":1", "1"])
def test_loopback_needs_neither(tmp_path, address):
    assert Settings(tmp_path).listening_address(address).is_loopback


@pytest.mark.parametrize("listener", ["http", "grpc"])
def test_a_port_in_use_is_an_error(start, listener):
    first = start()
    with pytest.raises(JournalError, match="in use"):
        start(**{listener: urlsplit(first.url if listener == "http" else first.grpc_url).netloc})
