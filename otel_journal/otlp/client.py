"""An OTLP client that says what became of a request.

The stock exporters report success for a redirect, a login page or a partial rejection, can't tell a
passing failure from a lasting one, and take headers from the environment.
"""

import threading
from typing import Protocol, Self

from google.protobuf.message import Message

from otel_journal.otlp.delivery import Reply, Target, Verdict
from otel_journal.otlp.signals import Signal

__all__ = ["Client", "Reply", "Target", "Verdict"]


class _Transport(Protocol):
    def send(self, signal: Signal, request: Message) -> Reply: ...

    def close(self) -> None: ...


class Client:
    """Keeps its connections between requests, and never retries. Threads may share one."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._transport: _Transport | None = None
        self._lock = threading.Lock()

    def send(self, signal: Signal, request: Message) -> Reply:
        """Returns within the target's timeout. Network trouble and unusable settings give HELD."""
        with self._lock:
            if self._transport is None:
                if fault := self.target.fault():
                    return Reply(Verdict.HELD, cause=fault)
                self._transport = _open_transport(self.target)
            transport = self._transport
        return transport.send(signal, request)

    def close(self) -> None:
        with self._lock:
            transport, self._transport = self._transport, None
        if transport:
            transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _open_transport(target: Target) -> _Transport:
    # Each library is slow to import, and most senders need only one.
    if target.protocol == "grpc":
        from otel_journal.otlp.grpc_transport import GrpcTransport

        return GrpcTransport(target)
    from otel_journal.otlp.http_transport import HttpTransport

    return HttpTransport(target)
