from contextlib import ExitStack

import pytest

from otel_journal.gateway import Gateway, Settings
from otel_journal.otlp.client import Client, Target
from otel_journal.otlp.signals import LOGS
from tests.rig.sink import Sink


@pytest.fixture
def sink():
    with Sink() as sink:
        yield sink


@pytest.fixture
def start(sink):
    """Starts a gateway, by default in front of the sink."""
    defaults = {"upstream": Target(sink.url), "http": "127.0.0.1:0", "grpc": "127.0.0.1:0"}
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Gateway(Settings(**defaults | settings)))


@pytest.fixture(params=["http/protobuf", "grpc"])
def send(request):
    """Sends as a laptop does, over each protocol in turn."""

    def send(gateway, message, signal=LOGS, **target):
        url = gateway.grpc_url if request.param == "grpc" else gateway.url
        with Client(Target(url, request.param, **target)) as client:
            return client.send(signal, message)

    return send
