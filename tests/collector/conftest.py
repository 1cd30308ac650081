from contextlib import ExitStack

import pytest

from tests.rig.collector import PRODUCTION, Collector, collector_binary

# With no queue, a reply means that the backend has the request.
UNQUEUED = {"exporters": {"otlp_http": {"sending_queue": {"enabled": False}}}}


@pytest.fixture
def start(tmp_path, sink):
    """Starts a Collector in front of the sink: by default the production config, without its queue."""
    collector_binary()
    with ExitStack() as stack:

        def start(*configs, **env):
            variables = {f"AGENT_JOURNAL_{name.upper()}": value for name, value in env.items()}
            collector = Collector(tmp_path, *configs or (PRODUCTION, UNQUEUED), backend=sink.url, env=variables)
            return stack.enter_context(collector)

        yield start
