"""What agents decided, assumed and wait for."""

from dashboards.builder.measures import UID, Condition, Distinct, Records, Share, Total, one_of, other_than
from dashboards.builder.panels import Board, Number, Ranking, Table, Trend
from dashboards.builder.records import ENTRY_TEXTS, EVENT, OUTCOME, REPOSITORY, SESSION, TOOL, journal

_ACTION = "agent_journal.retraction.action"
_TARGET = "agent_journal.retraction.target"
_REASON = "agent_journal.retraction.reason"
_EVIDENCE = "agent_journal.entry.evidence_status"
_REVERSIBILITY = "agent_journal.decision.reversibility"
_WITHDRAWALS = ("supersede", "invalidate", "tombstone")


def _standing(entries: Records, *settled_by: str) -> Records:
    # Unfiltered: an entry may be retracted from another harness or repository.
    retractions = journal("retraction", filters={}).where(one_of(_ACTION, *_WITHDRAWALS, *settled_by))
    return entries.unless(UID, retractions, _TARGET)


_DECISIONS = journal("decision")
_CLAIMS = journal("decision", "finding")
_ONE_WAY = _standing(_DECISIONS.where(one_of(_REVERSIBILITY, "one-way")))
_UNCHECKED = _standing(journal("assumption").where(other_than("agent_journal.assumption.checked", "yes")), "check")
_BLOCKERS = _standing(journal("blocker").where(one_of("agent_journal.blocker.cleared_by", "")), "clear")
_RETRACTIONS = journal("retraction").where(one_of(_ACTION, *_WITHDRAWALS))
_TIMELINE = journal(
    "session.start", "prompt", "tool.result", "tool.failure", "tool.amendment", "subagent.start", "api.failure",
    "interrupt", "compaction", *ENTRY_TEXTS, "retraction", "turn.end", "session.end",
).where(Condition((SESSION,), "starts with", ("${session:raw}",)))  # fmt: skip
_CHOICE: dict[str, tuple[str, ...]] = {
    "Question": (ENTRY_TEXTS["decision"],),
    "Chosen": ("agent_journal.decision.chosen",),
}
_WHERE = {"Repository": (REPOSITORY,), "Session": (SESSION,)}
_STANDING = "Recorded in the time range, and not superseded, invalidated or tombstoned by its end."

BOARD = Board(
    "decisions",
    "Decisions",
    "Entries that agents and people shared with the team. They are self-reported.",
    {
        "At a glance": [
            Number("Decisions", "All that were recorded, retracted ones included.", Total(_DECISIONS)),
            Number("One-way decisions", _STANDING, Distinct(_ONE_WAY, UID)),
            Number("Unchecked assumptions", f"Not yet checked. {_STANDING}", Distinct(_UNCHECKED, UID)),
            Number("Open blockers", f"Not yet cleared. {_STANDING}", Distinct(_BLOCKERS, UID), warn_from=1),
            Number("Retractions", "Supersessions, invalidations and tombstones.", Total(_RETRACTIONS)),
            Number(
                "Verified evidence",
                "Decisions and findings with an anchor that the journal confirmed, and none that dangles.",
                Share(Total(_CLAIMS.where(one_of(_EVIDENCE, "verified"))), Total(_CLAIMS)),
                "percentunit",
            ),
            Trend("Entries by kind", "In each interval.", {"": Total(journal(*ENTRY_TEXTS))}, (EVENT,), width=16),
            Ranking("Evidence", "Decisions and findings by the status of their anchors.", Total(_CLAIMS), (_EVIDENCE,)),
            Table(
                "Decision feed",
                "As recorded, newest first. A retraction names a decision by its Entry.",
                _DECISIONS,
                _CHOICE
                | {"Rationale": ("agent_journal.decision.rationale",), "Reversibility": (_REVERSIBILITY,)}
                | {"Evidence": (_EVIDENCE,), **_WHERE, "Trace": ("trace_id",), "Entry": (UID,)},
            ),
        ],
        "To follow up": [
            Table("One-way decisions that stand", _STANDING, _ONE_WAY, _CHOICE | _WHERE, 12),
            Table(
                "Assumptions to check",
                _STANDING,
                _UNCHECKED,
                {"Assumed": (ENTRY_TEXTS["assumption"],), "Risk": ("agent_journal.assumption.if_wrong",), **_WHERE},
                12,
            ),
            Table(
                "Blockers to clear",
                _STANDING,
                _BLOCKERS,
                {"Blocked": (ENTRY_TEXTS["blocker"],), "Needs": ("agent_journal.blocker.on",)}
                | {"Owner": ("agent_journal.blocker.owner",), **_WHERE},
                12,
            ),
            Table(
                "Latest retractions",
                "A private reason is left out. A tombstone does not delete its entry from this backend.",
                _RETRACTIONS,
                {"Action": (_ACTION,), "Reason": (_REASON,), "Entry": (_TARGET,), "Session": (SESSION,)},
                12,
            ),
        ],
        "One session": [
            Table(
                "Session timeline",
                "Click a session in any table, or type the start of its id above. Trace opens the turn.",
                _TIMELINE,
                {"Event": (EVENT,), "What": (TOOL, *ENTRY_TEXTS.values(), _REASON), "Outcome": (OUTCOME, _ACTION)}
                | {"Session": (SESSION,), "Trace": ("trace_id",)},
            ),
        ],
    },
)
