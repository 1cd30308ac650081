import json

import pytest
from click.testing import CliRunner

from otel_journal.cli import main


class Cli:
    """The command line, run in this process, which `at_home` has moved into a throwaway home."""

    def __init__(self, home):
        self.home = home

    def __call__(self, *args, code=0, session=None):
        env = {"AGENT_JOURNAL_SESSION": session}
        result = CliRunner().invoke(main, list(map(str, args)), env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def record(self, id, *args, kind="finding", text=None, **options):
        flag = {"finding": "--claim", "decision": "--chosen", "assumption": "--assumed", "blocker": "--blocked"}
        flag |= {"constraint": "--statement", "progress": "--did"}
        return self("record", "--kind", kind, "--id", id, flag[kind], text or f"Text of {id}", *args, **options)

    def one(self, id):
        [event] = self.json("show", "--id", id)["entries"]
        return event

    def ids(self, *args):
        return [event["id"] for event in self.json(*args)["entries"]]


@pytest.fixture
def cli(at_home):
    with at_home.no_worker():
        yield Cli(at_home)
