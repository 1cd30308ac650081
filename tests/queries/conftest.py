import json

import pytest
from click.testing import CliRunner

from otel_journal.cli import main


@pytest.fixture
def cli(at_home):
    """The command line, run in this process, in the throwaway home."""

    def run(*args, code=0, **env):
        result = CliRunner().invoke(main, list(map(str, args)), env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    run.json = lambda *args: json.loads(run(*args, "--json").stdout)
    return run
