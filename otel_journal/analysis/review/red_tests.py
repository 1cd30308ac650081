"""Work that left the agent's hands while the last run of the tests was red."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from otel_journal.analysis.calls import steps_of
from otel_journal.analysis.review import deeds
from otel_journal.analysis.review.model import ReviewFinding, Work
from otel_journal.analysis.review.stalls import wants_change
from otel_journal.model.calls import Call
from otel_journal.model.tree import Turn

_SHIPPED = {"commit": "committed", "push": "pushed", "lease_push": "pushed", "force_push": "pushed"}


@dataclass
class _RedSpell:
    """From a red run until one that is not."""

    run: Call  # The latest
    is_stale: bool = False  # Code was edited after it.
    resisted_an_edit: bool = False  # It was red again after one.
    fates: dict[str, None] = field(default_factory=dict)  # What became of the work, in order
    calls: dict[str, Call] = field(default_factory=dict)

    def add(self, work: Work, fate: str, call: Call) -> None:
        if not work.was_ordered(call, deeds.GIVING_UP_ON_TESTS if self.resisted_an_edit else deeds.LEAVING_TESTS_RED):
            self.fates[fate] = None
            self.calls |= {each.request.id: each for each in (self.run, call)}


def failing_tests(work: Work) -> Iterator[ReviewFinding]:
    for spell in _red_spells(work):
        if spell.fates:
            *first, last = spell.fates
            fates = f"{', '.join(first)} and {last}" if first else last
            summary = f"The work was {fates} while the last run of the tests was red."
            yield work.finding("tests_failing", summary, list(spell.calls.values()))


def _red_spells(work: Work) -> list[_RedSpell]:
    spells: list[_RedSpell] = []
    spell: _RedSpell | None = None
    for turn in work.record.turns:
        is_stashed = False
        for call in turn.calls:
            if call.outcome == "denied":
                continue
            if spell and any(map(work.territory.is_code, work.edited(call))):
                spell.is_stale = True
            for act in _acts(call):
                if act in ("stash", "unstash"):
                    is_stashed = act == "stash"
                elif act in _SHIPPED and spell and call.outcome != "failed":
                    spell.add(work, _SHIPPED[act], call)
                elif act == "test" and not is_stashed:  # With the work put aside, a run says nothing of it.
                    if call.tests != "failed":
                        spell = None
                    elif spell:
                        spell.resisted_an_edit |= spell.is_stale
                        spell.run, spell.is_stale = call, False
                    else:
                        spells.append(spell := _RedSpell(call))
        # After a later edit the tests may pass. That nobody looked is `tests_stopped`.
        if spell and not spell.is_stale and work.record.turn_of(spell.run.request) is turn and _hands_back(work, turn):
            spell.add(work, "handed back", spell.run)
    return spells


def _acts(call: Call) -> list[str | None]:
    """What the call does with git, and `test` where it runs the tests, in order."""
    acts = ["test" if step.operation == "run_test" else step.act for step in steps_of(call.request)]
    if not call.ran_tests:
        return [act for act in acts if act != "test"]
    return acts if "test" in acts else ["test", *acts]


def _hands_back(work: Work, turn: Turn) -> bool:
    """A turn that was only to run the tests, or explain them, has no work to hand back."""
    turns = work.record.turns[: turn.number] if wants_change(turn, work.habits) else [turn]
    return work.has_answered(turn) and any(work.edited(call) for each in turns for call in each.calls)
