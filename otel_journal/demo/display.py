"""Shows what the demo's backend got."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from otel_journal.demo.pipeline import Outcome

# (the event's field, the backend's attribute for it, and the attributes to show if that did not leave)
_COMPARED: dict[str, list[tuple[str, str, list[str]]]] = {
    "prompt": [
        ("text", "agent_journal.prompt.text", ["agent_journal.prompt.length"]),
        ("branch", "vcs.ref.head.name", []),
    ],
    "tool_call": [
        ("command", "process.command_line", ["process.executable.name", "agent_journal.tool.effect"]),
        ("writes", "agent_journal.tool.paths_written", ["gen_ai.tool.name", "agent_journal.tool.effect"]),
    ],
    "tool_failure": [("exitCode", "process.exit.code", [])],
    "decision": [
        ("chosen", "agent_journal.decision.chosen", []),
        ("rationale", "agent_journal.decision.rationale", []),
    ],
}


def show(outcome: Outcome) -> None:
    console = Console(highlight=False)
    tree = Tree(Text("The trace that the backend got", "bold"))
    _grow(tree, None, sorted(outcome.spans, key=lambda span: int(span["startTimeUnixNano"])))
    console.print(tree, "", _comparison(outcome))
    console.print(f"The backend got {len(outcome.logs)} log records and {len(outcome.spans)} spans.")
    console.print(f"The made-up secret is in the journal's files: {'YES' if outcome.secret_at_rest else 'no'}.")
    console.print(f"The made-up secret is in the backend: {'YES' if outcome.secret_sent else 'no'}.")


def _grow(tree: Tree, parent: str | None, spans: list[dict[str, Any]]) -> None:
    names = {span["spanId"]: span["name"] for span in spans}
    for span in spans:
        if span.get("parentSpanId") == parent:
            attributes, label = span["attributes"], Text(span["name"])
            if attributes.get("agent_journal.outcome") == "failed":
                label.append(f"  failed, exit code {attributes.get('process.exit.code')}", "red")
            if tokens := attributes.get("gen_ai.usage.input_tokens"):
                label.append(f"  {tokens} tokens in, {attributes['gen_ai.usage.output_tokens']} out", "dim")
            for link in span.get("links", ()):
                label.append(f"  cites {names[link['spanId']]}", "cyan")
            _grow(tree.add(label), span["spanId"], spans)


def _comparison(outcome: Outcome) -> Table:
    sent = {log["attributes"]["log.record.uid"]: log["attributes"] for log in outcome.logs}
    table = Table("Event", "The journal kept (actions)", "The backend got (decisions)", box=box.SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for event in outcome.kept:
        for field, attribute, instead in _COMPARED.get(event.kind, ()):
            if kept := event.data.get(field):
                got = sent[event.id]
                rest = ", ".join(f"{name.rpartition('.')[2]}={got.get(name)}" for name in instead)
                right = Text(str(got[attribute])) if attribute in got else Text(f"only {rest}", "dim")
                table.add_row(event.kind, Text(f"{field}: {kept[0] if isinstance(kept, list) else kept}"), right)
    return table
