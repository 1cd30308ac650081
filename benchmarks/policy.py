"""The Python policy against a bare parse, walk and serialise of the same OTLP requests.

The requests are the harnesses' captures and our own events, in batches. Ids, times and free text differ from
copy to copy as they do in real traffic, and no request is seen twice. Both sides run in turn on each request,
and the figure is the ratio of their CPU times.
"""

import hashlib
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from otel_journal.privacy.otlp import OtlpPolicy
from otel_journal.privacy.pseudonyms import Pseudonyms
from otel_journal.schema import compile_policy
from tests.privacy.otlp_cases import PATHS, attributes, capture, records_of, request_of, signal_of

TARGET = 4
ROUNDS = 60
CAPTURES = {
    "logs": ["claude-code/content-logs", "codex/logs-tools"],
    "traces": ["claude-code/content-traces", "codex/traces-sample"],
    "metrics": ["claude-code/default-metrics", "codex/metrics-sample"],
}
TEXT_KEYS = ("prompt", "response", "command", "input", "parameters", "arguments", "output", "decision.")


def journal_request():
    def event(number, name, fields):
        context = {
            "otel.event.name": name,
            "log.record.uid": f"event-{number}",
            "gen_ai.conversation.id": "session",
            "session.id": "session",
            "agent_journal.harness": "claude-code",
            "agent_journal.provenance": "hook",
            "agent_journal.turn.id": f"turn-{number // 20}",
            "vcs.repository.name": "shop",
        }
        return {"event_name": name, "time_unix_nano": 1, "attributes": attributes(context | fields)}

    decision = {
        "agent_journal.disclosure": "team",
        "agent_journal.decision.question": "Where should the total be rounded?",
        "agent_journal.decision.chosen": "Once, at the end",
        "agent_journal.decision.rationale": "Rounding each line loses up to a cent on every item.",
    }
    records = [event(0, "agent_journal.decision", decision)]
    for number in range(1, 40):
        call = {"gen_ai.tool.name": "Bash", "gen_ai.tool.call.id": f"call-{number // 2}"}
        call |= {"agent_journal.tool.effect": "read_only", "process.executable.name": "git"}
        if number % 2:
            result = {"agent_journal.outcome": "ok", "agent_journal.duration_ms": number}
            records.append(event(number, "agent_journal.tool.result", call | result))
        else:
            records.append(event(number, "agent_journal.tool.call", call))
    return request_of("logs", "otel-journal", records, {"user.id": "kim", "host.name": "devbox"})


def carriers(record):
    """The messages of a record that have attributes."""
    if hasattr(record, "attributes"):
        return [record, *getattr(record, "events", ()), *getattr(record, "links", ())]
    return getattr(record, record.WhichOneof("data")).data_points


def varied(template, copy):
    request = type(template).FromString(template.SerializeToString())
    for attribute in (a for record in records_of(request) for c in carriers(record) for a in c.attributes):
        key, value = attribute.key, attribute.value
        if value.HasField("int_value"):
            value.int_value += copy
        elif value.string_value.isdigit():
            value.string_value = str(int(value.string_value) + copy)
        elif key == "event.timestamp":
            value.string_value = f"{value.string_value[:-1]}{copy:03}Z"
        elif key.endswith("id") and key != "user.id":
            value.string_value = hashlib.md5(f"{copy}{value.string_value}".encode()).hexdigest()
        elif any(part in key for part in TEXT_KEYS) and " " in value.string_value:
            start, _, end = value.string_value.rpartition(" ")
            value.string_value = f"{start} {' ' * copy}{end}"
    return request.SerializeToString()


def walk(message):
    for attribute in message.attributes:
        value = attribute.value
        _ = attribute.key, getattr(value, value.WhichOneof("value"))


def bare(request_class, data):
    request = request_class.FromString(data)
    resources, scopes, records = PATHS[signal_of(request)]
    for resource in getattr(request, resources):
        walk(resource.resource)
        for scope in getattr(resource, scopes):
            for record in getattr(scope, records):
                for carrier in carriers(record):
                    walk(carrier)
    return request.SerializeToString()


def main():
    compiled = compile_policy()
    templates = {f"native {signal}": [capture(name) for name in names] for signal, names in CAPTURES.items()}
    templates["journal logs"] = [journal_request()]
    for profile in ("decisions", "content"):
        policy = OtlpPolicy(compiled, profile, Pseudonyms(b"a key"))
        for title, requests in templates.items():
            batches = [(type(request), varied(request, copy)) for copy in range(ROUNDS) for request in requests]
            bare_time = policy_time = 0.0
            for number, (request_class, data) in enumerate(batches):
                start = time.process_time()
                bare(request_class, data)
                middle = time.process_time()
                policy.apply(request_class.FromString(data)).request.SerializeToString()
                if number >= len(requests):  # The first round compiles patterns.
                    bare_time += middle - start
                    policy_time += time.process_time() - middle
            ratio = policy_time / bare_time
            print(f"Python policy, {title}, {profile}: {ratio:.2f}x a bare walk (target: at most {TARGET}x)")


if __name__ == "__main__":
    main()
