"""Briefs: entries and path claims, cut to one line each for an agent."""

from typing import NamedTuple

from otel_journal.entries.quoting import flatten
from otel_journal.entries.scopes import mentions
from otel_journal.entries.texts import WORK_LABELS, Text, WorkLabel, texts
from otel_journal.model.calls import DOUBTFUL
from otel_journal.model.chosen_ids import as_chosen
from otel_journal.model.kinds import Constraint, Decision, Entry, Finding, PathClaim


class Brief(NamedTuple):
    """An entry or path claim as an agent is shown it."""

    event: Entry | PathClaim
    evidence: str | None = None  # How the worst of the calls that it cites ended
    work: WorkLabel | None = None

    @property
    def id(self) -> str:
        return self.event.id

    @property
    def kind(self) -> str:
        return self.event.kind

    @property
    def is_blocking(self) -> bool:
        return isinstance(self.event, Constraint) and self.event.enforcement == "blocking"

    @property
    def is_one_way(self) -> bool:
        return isinstance(self.event, Decision) and self.event.reversibility == "one-way" and not self.work

    def bears_on(self, text: str) -> bool:
        """Whether it is a constraint whose scope the text mentions."""
        return isinstance(self.event, Constraint) and mentions(text, self.event.scope)

    @property
    def fields(self) -> dict[str, str]:
        """All that is shown of it, by JSON key."""
        shown = {key: value for key, _, value in self._parts()}
        marks = {"enforcement": self._enforcement, "reversibility": self._weight, "work": self.work}
        return shown and shown | {key: mark for key, mark in marks.items() if mark}

    @property
    def line(self) -> str:
        parts = [f"{label}: {value}" if label else value for _, label, value in self._parts()]
        weight = "hard to reverse" if self._weight == "hard" else self._weight
        marks = ", ".join(filter(None, (self._enforcement, weight, self.work and WORK_LABELS[self.work])))
        return f"- [{flatten(as_chosen(self.id), 128)}]{f' ({marks})' if marks else ''} {' | '.join(parts)}"

    @property
    def _weight(self) -> str | None:
        weight = self.event.reversibility if isinstance(self.event, Decision) else None
        return weight if weight in ("one-way", "hard") else None

    @property
    def _enforcement(self) -> str | None:
        if not isinstance(self.event, Constraint):
            return None
        return "blocking" if self.is_blocking else "advisory"

    def _parts(self) -> list[tuple[str, str, str]]:
        """The JSON key, label and shortened value of each text that is shown."""
        parts = [
            (text.key, text.brief[0], flatten("; ".join(text.values), text.brief[1]))
            for text in _texts(self.event)
            if text.brief and text.value
        ]
        is_doubtful = parts and self.evidence in DOUBTFUL
        return [*parts, ("cited_call", "cited call", self.evidence or "")] if is_doubtful else parts


def _texts(event: Entry | PathClaim) -> list[Text]:
    if isinstance(event, PathClaim):
        return [
            Text("checkout", "Checkout", event.checkout, ("", 200)),
            Text("worktree", "Worktree", event.worktree, ("worktree", 200)),
            Text("branch", "Branch", event.branch, ("branch", 80)),
            Text("session", "Session", event.session, ("by", 40)),
        ]
    if isinstance(event, Decision | Finding) and texts(event):
        return [*texts(event), Text("subject", "Subject", event.subject, ("about", 80))]
    return texts(event)
