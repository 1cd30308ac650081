import re
from datetime import UTC, datetime, timedelta

import pytest
from opentelemetry.sdk.trace import TracerProvider

from otel_journal import InvalidInput, Journal
from tests.rig.home import CHECKOUT


def test_an_entry_joins_the_callers_span(cli, sink):
    cli.home.configure(f'[export]\nendpoint = "{sink.url}"\n')
    with TracerProvider().get_tracer("shop").start_as_current_span("plan") as span:
        id = Journal().record("decision", chosen="LRU", rejected=["memcached"], blast_radius="checkout")
    cli("flush")
    [sent], [log], context = sink.spans(), sink.logs(), span.get_span_context()
    assert (sent["trace_id"], sent["parent_span_id"]) == (f"{context.trace_id:032x}", f"{context.span_id:016x}")
    assert (log["span_id"], log["attributes"]["log.record.uid"]) == (sent["span_id"], id)
    assert log["attributes"]["agent_journal.decision.blast_radius"] == "checkout"


def test_the_life_cycle_agrees_with_the_command_line(cli, caplog):
    journal = Journal(workspace="shop", session="run-1")
    call = journal.observe("tool_call", tool="psql", call_id="c1")
    journal.observe("tool_failure", tool="psql", call_id="c1")
    assumption = journal.record("assumption", assumed="One region", anchors="tool_use:last")
    blocker = journal.record("blocker", blocked="Deploy", anchors=iter(["file:nowhere.py"]))
    false, hidden = (journal.record("finding", claim=claim) for claim in ("Fast", "A name"))
    journal.check(assumption)
    journal.clear(blocker, "Approved")
    journal.invalidate(false, "Slow")
    journal.tombstone(hidden, "A name")

    assert "file:nowhere.py is dangling" in caplog.text
    assert journal.show() == cli.json("show", "--workspace", "shop")
    one, two, three = journal.show(kind=["assumption", "blocker", "finding"], session="last")["entries"]
    assert (one["outcome"], two["cleared"], three["outcome"]) == ("held", True, "invalidated")
    assert (one["anchors"][0]["event"], one["anchors"][0]["outcome"], one["session"]) == (call, "failed", "run-1")
    assert journal.show(hidden)["entries"] == journal.show(since=datetime.now(UTC) + timedelta(1))["entries"] == []
    assert journal.compact(apply=True)["tombstoned"] == [hidden]


def test_bad_arguments_raise_before_anything_is_created(at_home):
    for kind, fields in [("memo", {"did": "x"}), ("finding", {}), ("finding", {"claim": 7}), (None, {})]:
        with pytest.raises(InvalidInput):
            Journal().record(kind, **fields)
    with pytest.raises(InvalidInput):
        Journal().show(since="7d")
    assert not at_home.root.database.exists()


def test_the_manuals_examples_run(at_home):
    examples = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.DOTALL)
    exec("\n".join(examples), {})
    assert len(Journal().show(kind="entries")["entries"]) >= len(examples) > 0


def test_a_path_names_a_workspace_and_a_ttl_may_be_a_number(cli):
    Journal(workspace=cli.home.project).observe("path_claim", ttl_seconds=600)
    [claim] = cli.json("claims")["claims"]
    assert datetime.fromisoformat(claim["expiresAt"]) - datetime.fromisoformat(claim["claimedAt"]) == timedelta(0, 600)
