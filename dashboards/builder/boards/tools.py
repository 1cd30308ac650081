"""What agents ran, how it ended, and under which restraints."""

from dashboards.builder.measures import Quantile, Share, Total, one_of, other_than, present
from dashboards.builder.panels import Board, Number, Ranking, Table, Trend
from dashboards.builder.records import BY_MODEL, HARNESS, OUTCOME, REPOSITORY, SESSION, TOOL, journal

_EFFECT = "agent_journal.tool.effect"
_PROGRAM = "process.executable.name"
_DURATION = "agent_journal.duration_ms"
_APPROVAL = "agent_journal.approval_policy"
_SANDBOX = "agent_journal.sandbox"

_CALLS = journal("tool.result", "tool.failure", filters=BY_MODEL)
_STARTS = journal("tool.call", filters=BY_MODEL)
# An amendment never repeats its call's outcome, so it adds to the count of the one that it names.
_OUTCOMES = journal("tool.failure", "tool.amendment", filters=BY_MODEL)
_FAILURE_RATE = Share(Total(_OUTCOMES.where(one_of(OUTCOME, "failed"))), Total(_CALLS))
_DENIALS = Total(_OUTCOMES.where(one_of(OUTCOME, "denied")))
_RAN = _CALLS.where(other_than(OUTCOME, "denied"))
_DESTRUCTIVE = _CALLS.where(one_of(_EFFECT, "destructive"))
_MUTATIONS = _CALLS.where(one_of("agent_journal.tool.mutates", "true"))
_CALL_COLUMNS = {
    "Program": (_PROGRAM,),
    "Operation": ("agent_journal.tool.operation",),
    "Outcome": (OUTCOME,),
    "Repository": (REPOSITORY,),
    "Session": (SESSION,),
    "Trace": ("trace_id",),
}
_FAILED = "Failed calls, those learned later included, of all finished calls. A denial is no failure."

BOARD = Board(
    "tools",
    "Tools and safety",
    "Tool calls, their effects, and the restraints in force.",
    {
        "Calls": [
            Number("Calls", "Finished calls, denied ones included.", Total(_CALLS), width=6),
            Number("Failure rate", _FAILED, _FAILURE_RATE, "percentunit", 6),
            Number("p50", "Median run time of calls that were not denied.", Quantile(_RAN, _DURATION, 0.5), "ms", 6),
            Number("p95", "95% of calls that were not denied took less.", Quantile(_RAN, _DURATION, 0.95), "ms", 6),
            Ranking("Calls by tool", "Finished calls.", Total(_CALLS), (TOOL,)),
            Ranking("Failure rate by tool", _FAILED, _FAILURE_RATE, (TOOL,), "percentunit"),
            Ranking("p95 by tool", "Denied calls are left out.", Quantile(_RAN, _DURATION, 0.95), (TOOL,), "ms"),
            Trend(
                "Calls by effect",
                "The strongest effect of each finished call.",
                {"": Total(_CALLS.where(present(_EFFECT)))},
                (_EFFECT,),
            ),
            Trend(
                "Run time",
                "Of calls that were not denied, in each interval.",
                {"p50": Quantile(_RAN, _DURATION, 0.5), "p95": Quantile(_RAN, _DURATION, 0.95)},
                unit="ms",
                stacked=False,
            ),
        ],
        "Safety": [
            Number(
                "Destructive commands",
                "Calls that delete or overwrite for good, denied ones included.",
                Total(_DESTRUCTIVE),
                width=8,
            ),
            Number(
                "Mutations",
                "Commands that change deployed settings or secrets, denied ones included.",
                Total(_MUTATIONS),
                width=8,
            ),
            Number("Denials", "Calls that a person or a rule refused.", _DENIALS, width=8),
            Table(
                "Latest destructive commands", "The command line stays on the laptop.", _DESTRUCTIVE, _CALL_COLUMNS, 12
            ),
            Table("Latest mutations", "The command line stays on the laptop.", _MUTATIONS, _CALL_COLUMNS, 12),
            Ranking("Denials by tool", "Calls that a person or a rule refused.", _DENIALS, (HARNESS, TOOL)),
            Ranking(
                "Calls by approval mode",
                "The permission mode or approval policy when the call began.",
                Total(_STARTS.where(present(_APPROVAL))),
                (HARNESS, _APPROVAL),
            ),
            Ranking(
                "Calls by sandbox",
                "The sandbox when the call began, where the harness names one.",
                Total(_STARTS.where(present(_SANDBOX))),
                (HARNESS, _SANDBOX),
            ),
        ],
    },
)
