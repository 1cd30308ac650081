"""Score shell analysis against labelled commands. Nothing is executed.

    python benchmarks/shell_accuracy.py [LABELLED.jsonl]

A line is {"command": ..., "effect": ... or null, "mutation": true or false}. The default file is our
own model-labelled cases, which the tables were built against: it shows regressions, not accuracy.
"""

import json
import sys
from pathlib import Path

from otel_journal.analysis.shell import Analyzer

OWN_CASES = Path(__file__).parent.parent / "tests" / "analysis" / "test_shell_cases.jsonl"


def share(right: int, total: int) -> str:
    return f"{right}/{total} ({right / total:.1%})" if total else "not assessed"


def main() -> int:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else OWN_CASES
    rows = [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
    analyzer = Analyzer()
    alarms = mutations = found = judged = right = hidden = 0
    for row in rows:
        result = analyzer.analyze(row["command"])
        alarms += bool(result.mutation) and not row["mutation"]
        mutations += row["mutation"]
        found += bool(result.mutation) and row["mutation"]
        judged += row["effect"] is not None
        right += result.effect == row["effect"]
        hidden += result.effect == "read_only" and (row["mutation"] or row["effect"] in ("write", "destructive"))
        if bool(result.mutation) != row["mutation"] or row["effect"] not in (None, result.effect):
            print(f"miss: {json.dumps(row)} gave {result.effect}, {result.mutation}", file=sys.stderr)
    print(f"false mutation alarms: {alarms}/{len(rows) - mutations}, target 0")
    print(f"mutation recall: {share(found, mutations)}, target 95% or more")
    print(f"right effects: {share(right, judged)}, target 92% or more")
    print(f"writes called read-only: {hidden}, target 0")
    return int(bool(alarms or hidden) or found < 0.95 * mutations or right < 0.92 * judged)


if __name__ == "__main__":
    sys.exit(main())
