"""Where a request goes, and what came of it: the words that the client and its transports share."""

import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from urllib.parse import urlsplit

import certifi

PROTOCOLS = ("http/protobuf", "grpc")
MAX_REPLY_BYTES = 4 * 2**20
MAX_RETRY_AFTER = 3600.0

_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_HEADER_VALUE = re.compile(r"[ -~]*")


@dataclass(frozen=True)
class Target:
    """An OTLP endpoint. `url` is a base, such as `https://host:4318`; its scheme decides on TLS."""

    url: str = field(repr=False)
    protocol: str = "http/protobuf"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    ca_file: Path | str | None = None
    proxy: str | None = field(default=None, repr=False)
    timeout: float = 10.0
    gzip: bool = True

    def fault(self) -> str | None:
        """Why nothing can be sent with these settings, or None."""
        if self.protocol not in PROTOCOLS:
            return f"the protocol must be {' or '.join(PROTOCOLS)}"
        if not _is_web_url(self.url):
            return "the URL must look like http://HOST:PORT or https://HOST:PORT"
        if self.proxy and not _is_web_url(self.proxy):
            return "the proxy must look like http://HOST:PORT"
        if not all(_HEADER_NAME.fullmatch(name) for name in self.headers):
            return "a header name may hold only letters, digits, '-', '_' and '.'"
        if not all(_HEADER_VALUE.fullmatch(value) for value in self.headers.values()):
            return "a header value may hold only printable ASCII"
        if self.ca_file:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(self.ca_file)
            except OSError:
                return "the CA file is unreadable or holds no PEM certificate"
        return None

    def trusted_certificates(self) -> Path:
        """The CA file, else the system's bundle, else Mozilla's. SSL_CERT_FILE has no say."""
        if self.ca_file:
            return Path(self.ca_file)
        system = Path(ssl.get_default_verify_paths().openssl_cafile)
        return system if system.is_file() else Path(certifi.where())


class Verdict(StrEnum):
    ACCEPTED = "accepted"  # Acknowledged, perhaps with some records rejected.
    REJECTED = "rejected"  # Refused for good: the same request would be refused again.
    TOO_LARGE = "too_large"  # Send it in smaller parts.
    HELD = "held"  # Not known to be delivered, through no fault of the data. Send it again later.


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    rejected: int = 0
    """Records refused for good: some of a partial success, all of a rejection."""
    retry_after: float | None = None
    cause: str = ""
    """Our own words and a status. Never the server's text, a header or the URL."""
    throttled: bool = False


def acknowledged(rejected: int, sent: int) -> Reply:
    rejected = min(rejected, sent)
    return Reply(Verdict.ACCEPTED, rejected, cause="partial success" if rejected else "")


def bounded_delay(seconds: float) -> float:
    return min(max(seconds, 0.0), MAX_RETRY_AFTER)


def _is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in ("http", "https") and bool(host) and parts.port != 0
    except ValueError:
        return False
