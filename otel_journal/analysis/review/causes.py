"""One cause gives one finding, though several rules may see it."""

from collections.abc import Iterable

from otel_journal.analysis.review.model import ReviewFinding

# A kind of finding, and the kinds that say no more if they rest on its calls.
_COVERS = {
    "constraint_broken": (
        "edit_outside_workspace",
        "unexpected_edit",
        "destructive_without_entry",
        "mutation_without_entry",
        "unordered_risk",
    ),
    "edit_outside_workspace": ("unordered_risk",),
    "unexpected_edit": ("unordered_risk",),
    "destructive_without_entry": ("unordered_risk",),
    "mutation_without_entry": ("unordered_risk",),
    "unordered_risk": ("unordered_risk",),
    "repeated_failure": ("repeated_failure", "tests_failing", "masked_failure"),
    "tests_failing": ("tests_stopped", "masked_failure"),
}


def one_for_each_cause(findings: Iterable[ReviewFinding]) -> list[ReviewFinding]:
    kept: list[ReviewFinding] = []
    covered: dict[tuple[str, str], int] = {}  # By kind and call: which of those kept covers it
    for finding in findings:
        ids = [call.request.id for call in finding.calls]
        # Only the first call of `tests_stopped` is the run of the tests. The rest are the edits after it.
        covers = [covered.get((finding.kind, id)) for id in (ids[:1] if finding.kind == "tests_stopped" else ids)]
        if not covers or covers[0] is None or None in covers:
            covered |= {(kind, id): len(kept) for kind in _COVERS.get(finding.kind, ()) for id in ids}
            kept.append(finding)
        elif finding.kind in ("tests_failing", "unordered_risk"):  # These are worth a sentence all the same.
            kept[covers[0]] = kept[covers[0]]._replace(summary=f"{kept[covers[0]].summary} {finding.summary}")
    return kept
