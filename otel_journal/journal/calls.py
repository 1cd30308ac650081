"""A tool call with all that is known of how it ended."""

from typing import Any, NamedTuple

from otel_journal.journal.events import Event
from otel_journal.journal.store import Store


class Call(NamedTuple):
    call: Event
    result: Event | None
    notification: Event | None  # How background work ended, long after its call returned

    @property
    def ending(self) -> dict[str, Any]:
        """The result's data, corrected by the notification's."""
        return {key: value for event in (self.result, self.notification) if event for key, value in event.data.items()}

    @property
    def outcome(self) -> str:
        return str(self.ending.get("outcome", "unknown"))


def with_ending(store: Store, call: Event) -> Call:
    call_id = call.data.get("callId")
    result = store.related("tool_result", call.session, call_id)
    in_background = result is not None and result.data.get("background")
    return Call(call, result, store.related("task_notification", call.session, call_id) if in_background else None)
