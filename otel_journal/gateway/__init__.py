"""The OTLP server around the privacy policy.

with Gateway(Settings(upstream=Target(url), http="127.0.0.1:0")) as gateway:
    ...  # send to gateway.url
"""

from otel_journal.gateway.server import Gateway
from otel_journal.gateway.settings import Settings

__all__ = ["Gateway", "Settings"]
