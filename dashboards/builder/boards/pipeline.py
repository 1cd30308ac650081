"""Whether the record can be trusted, and what the gate takes out."""

from dashboards.builder.measures import Condition, Distinct, Latest, Total, present
from dashboards.builder.panels import Board, Number, Ranking, Table, Trend
from dashboards.builder.promql import GATE_UP, REDACTIONS, growth
from dashboards.builder.records import (
    BY_HARNESS,
    ENTRY_TEXTS,
    HARNESS,
    HEARTBEATS,
    INSTALL,
    SESSION,
    USER,
    claude_requests,
    journal,
    unless_retracted,
)

LOST = "agent_journal.calls.lost"
_HARNESS_VERSION = "agent_journal.harness.version"
_LOST_HOOKS = Latest(HEARTBEATS, LOST, SESSION)
# What these say is true of the whole install, whichever session sent it.
_INSTALLS = journal("heartbeat", filters={})
_BACKLOG = Latest(_INSTALLS, "agent_journal.backlog", INSTALL)
_QUIET = _INSTALLS.unless(INSTALL, _INSTALLS, window="${quiet:raw}")
_VOIDS = Total(journal("void", filters=BY_HARNESS), "agent_journal.void.count")
_UNHOOKED = claude_requests({}).unless(SESSION, journal("session.start", "prompt", "tool.call", filters={}))
_PROSE = (
    *ENTRY_TEXTS.values(),
    "agent_journal.decision.chosen",
    "agent_journal.decision.rationale",
    "agent_journal.finding.evidence",
)
_MASKED = unless_retracted(journal(*ENTRY_TEXTS).where(Condition(_PROSE, "contains", ("REDACTED",))), "tombstone")
_REFUSED = "The Collector's backend refused them for good, so they are lost. One bad record fails its batch."
_SILENT = "A heartbeat in the time range, but none in its last 'Quiet for'. A holiday looks the same as a dead hook."


def _gate(title: str, description: str, counter: str, *by: str) -> Ranking:
    return Ranking(title, description, growth(f"agent_journal_privacy_{counter}_total", by=", ".join(by)), by)


BOARD = Board(
    "pipeline",
    "Pipeline and privacy",
    "Losses between hook and backend, and what the privacy gate removes.",
    {
        "Laptops": [
            Number(
                "Lost hooks",
                "Calls in a transcript for which no hook fired, by each session's last heartbeat.",
                _LOST_HOOKS,
                warn_from=1,
            ),
            Number("Unusable payloads", "Hook payloads that could not be read.", _VOIDS, warn_from=1),
            Number(
                "Sessions without a journal",
                "Claude Code sessions that native telemetry saw and otel-journal did not: no hook, or not yet sent.",
                Distinct(_UNHOOKED, SESSION),
                warn_from=1,
            ),
            Number("Backlog", "Records that waited to be sent, by each install's last heartbeat.", _BACKLOG),
            Number(
                "Rejected records",
                "Refused for good since each install named this destination, by its last heartbeat.",
                Latest(_INSTALLS, "agent_journal.rejections", INSTALL),
                warn_from=1,
            ),
            Number("Installs gone quiet", _SILENT, Distinct(_QUIET, INSTALL), warn_from=1),
            Ranking("Lost hooks by harness", "By each session's last heartbeat.", _LOST_HOOKS, (HARNESS,)),
            Ranking(
                "Unusable payloads by reason", "The payload itself is not kept.", _VOIDS, ("agent_journal.void.reason",)
            ),
            Ranking("Backlog by install", "By each install's last heartbeat.", _BACKLOG, (INSTALL,)),
            Ranking("Quiet installs by pseudonym", _SILENT, Distinct(_QUIET, INSTALL), (USER,)),
            Ranking(
                "otel-journal versions",
                "Installs. One that was upgraded in the time range counts under both.",
                Distinct(_INSTALLS, INSTALL),
                ("service.version",),
            ),
            Ranking(
                "Harness versions",
                "Installs. One that was upgraded in the time range counts under both.",
                Distinct(HEARTBEATS.where(present(_HARNESS_VERSION)), INSTALL),
                (HARNESS, _HARNESS_VERSION),
            ),
        ],
        "Privacy": [
            _gate(
                "Redactions by rule", "What the gate masked. Laptops mask first, so few get here.", "redactions", "rule"
            ),
            _gate("Dropped records by reason", "`internal` is known noise.", "dropped_records", "signal", "reason"),
            _gate(
                "Dropped fields by reason", "`unknown` rises when a harness adds a field.", "dropped_fields", "reason"
            ),
            Trend(
                "Redactions in the past hour",
                "What the gate masked.",
                {"": growth(REDACTIONS, "1h", "rule")},
                ("rule",),
                stacked=False,
            ),
            Table(
                "Entries with masked text",
                "A secret or address was masked, on the laptop or in the gate. The agent had seen it. "
                "Tombstoned entries are left out.",
                _MASKED,
                {"Text": tuple(ENTRY_TEXTS.values()), "Session": (SESSION,)},
                12,
            ),
        ],
        "Gate": [
            Number("Gates up", "Replicas that answered the last scrape.", f"sum({GATE_UP})", width=6),
            Number(
                "Queued for backends",
                "What waits on the Collector's disk. It grows while a backend is down.",
                "sum(otelcol_exporter_queue_size)",
                "bytes",
                6,
            ),
            Number(
                "Log records refused",
                _REFUSED,
                growth("otelcol_exporter_send_failed_log_records"),
                width=6,
                warn_from=1,
            ),
            Number(
                "Spans refused",
                _REFUSED,
                growth("otelcol_exporter_send_failed_spans"),
                width=6,
                warn_from=1,
            ),
            Trend(
                "Records passed in the past hour",
                "What the policy let through.",
                {"": growth("agent_journal_privacy_passed_records_total", "1h", "signal")},
                ("signal",),
                width=24,
                stacked=False,
            ),
        ],
    },
)
