"""Numbers and outcomes as people read them."""

from otel_journal.model.calls import Call

VERDICTS = {
    "passed": "Passed",
    "failed": "Failed",
    "stale": "Not run again after the last edit",
    "unknown": "Run, with no clear verdict",
    "none": "Not run",
}


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


def money(dollars: float | None, *, is_partial: bool = False) -> str:
    """`is_partial` says that something with no price is left out."""
    if dollars is None:
        return "unpriced" if is_partial else "-"
    return ("<$0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}") + "+" * is_partial


def outcome_text(outcome: str | None, exit_code: int | None) -> str | None:
    return f"failed ({exit_code})" if outcome == "failed" and exit_code else outcome


def evidence_text(call: Call) -> str | None:
    """How a call ended, where `ok` would hide what its tests did."""
    shown = call.as_evidence
    if shown != call.outcome and shown in ("passed", "failed"):
        return f"tests {shown}"
    return outcome_text(shown, call.exit_code)


def duration(milliseconds: int | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds < 1000:
        return f"{milliseconds}ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f}s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d{hours % 24:02d}h"
    return f"{hours}h{minutes:02d}m" if hours else f"{minutes}m{seconds:02d}s"
