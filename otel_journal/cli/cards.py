"""Events for people: an entry is a few lines, an observation is one."""

from otel_journal.cli.reading import local, whereabouts
from otel_journal.cli.table import echo_fact, echo_heading, echo_line
from otel_journal.entries.texts import WORK_LABELS
from otel_journal.entries.validation import flag_name
from otel_journal.model.calls import DOUBTFUL
from otel_journal.model.kinds import ENTRY_KINDS, STATEMENT_KINDS
from otel_journal.service import captions
from otel_journal.service.captions import short_id
from otel_journal.service.listing import AnchorJson, EventJson
from otel_journal.service.reading import Reading

_CHANGES = {"supersede": "superseded by", "invalidate": "invalidated by", "check": "checked", "clear": "cleared"}
_FATES = {"reverted": "superseded", "invalidated": "invalidated"}
_AUDIENCES: dict[str | None, str] = {"private": "private", "team": "for the team", "published": "for anyone"}
_AUTHORS = {"agent": "by an agent", "human": "by a person"}
_COLOURS = {"dangling": "red", "failed": "red", "denied": "yellow", "masked": "yellow", "purged": "yellow"}


def echo_event(reading: Reading, event: EventJson, *, whole: bool = False, note: str | None = None) -> None:
    """Prints one event. With `whole`, an observation has all its fields too."""
    id = captions.stored(reading, event["id"], event["workspace"])
    is_statement = event["kind"] in (*STATEMENT_KINDS, "tombstone")
    head = f"{local(event['time'])}  {short_id(id):<12}  {event['kind']:<14}"
    remark = f"  ({note})" if note else ""
    if not (is_statement or whole):
        echo_line(f"{head}  {event.get('excerpt') or captions.summary(reading, id)}{remark}".rstrip())
        return
    tags = _tags(event) if is_statement else [captions.ending(reading, id), event["provenance"]]
    heading = f"{head}  {', '.join(filter(None, tags))}{remark}"
    echo_heading(heading, None if event["live"] and not event.get("work") else "yellow")
    if not whole and (origin := whereabouts(reading, event["session"], event["workspace"])):
        _echo_fact("from", origin)
    for key, values in ((_origin(event) if whole else {}) | captions.fields(reading, id)).items():
        if values is not None:
            for value in values if isinstance(values, list) else [values]:
                _echo_fact(flag_name(key)[2:].replace("-", " "), value)
    _echo_links(reading, event)


def tagged(entry: EventJson, text: str) -> str:
    """An entry's text with its id, whether it is private or ill-founded, and what became of it and of its work."""
    fates = [] if entry["live"] else [_FATES.get(entry["outcome"], "lapsed")]
    if work := entry.get("work"):
        fates.append(WORK_LABELS[work])
    cited = {anchor.get("outcome") for anchor in entry["anchors"] or ()}
    fates += [f"cites a {outcome} call" for outcome in DOUBTFUL if outcome in cited][:1]
    if entry["disclosure"] == "private":
        fates.insert(0, "private")
    if (id := short_id(entry["id"])) != entry["id"]:
        id = id.partition("-")[0]  # A UUID is cut where its first group ends.
    return f"({', '.join(fates)}) " * bool(fates) + f"{text} [{id}]"


def _origin(event: EventJson) -> dict[str, object]:
    return {key: event[key] for key in ("id", "session", "turn", "agent", "harness")}


def _tags(event: EventJson) -> list[str | None]:
    states = [
        "current" if event["live"] else _FATES.get(event["outcome"], "expired" if event.get("expired") else "lapsed"),
        {True: "checked", False: "unchecked", None: None}[event.get("checked")],
        {True: "cleared", False: "open", None: None}[event.get("cleared")],
        WORK_LABELS[work] if (work := event.get("work")) else None,
    ]
    if event["kind"] not in ENTRY_KINDS:
        states = [None if event["live"] else "withdrawn"]
    return [*states, _AUDIENCES.get(event["disclosure"]), _AUTHORS.get(event["author"])]


def _echo_links(reading: Reading, event: EventJson) -> None:
    for edge in event["retracts"] or ():
        _echo_fact(edge["type"], short_id(edge["target"]))
    for anchor in event["anchors"] or ():
        colour = _COLOURS.get(anchor.get("outcome") or anchor["status"])
        _echo_fact("anchor", _evidence(reading, anchor, event["workspace"]), colour)
    for influence in event["influences"] or ():
        _echo_fact("influence", f"{influence['type']}:{influence['role']}:{influence.get('ref', '')}".rstrip(":"))
    changes = event.get("changedBy") or []
    for change in changes:
        id = captions.stored(reading, change["id"], event["workspace"])
        _echo_fact(_CHANGES[change["type"]], f"{short_id(id)}  {captions.reason(reading, id)}".rstrip())
    is_named_invalid = any(change["type"] == "invalidate" for change in changes)
    if event["kind"] in ENTRY_KINDS and event["outcome"] == "invalidated" and not is_named_invalid:
        _echo_fact("invalidated", "it rests on an entry that was invalidated")
    for id in event["constraintsBearingOn"]:
        title = captions.title(reading, captions.stored(reading, id, event["workspace"]))
        _echo_fact("constraint", f"{short_id(id)}  {title}")


def _echo_fact(label: str, value: object, colour: str | None = None) -> None:
    echo_fact(f"    {label:<14}  ", str(value), colour)


def _evidence(reading: Reading, anchor: AnchorJson, workspace: str | None) -> str:
    text = f"{anchor.get('type', 'external')}:{short_id(anchor.get('ref', ''))}  {anchor['status']}"
    if not (cited := anchor.get("cited")):
        return text
    by_hand = " (observed by hand)" if cited["provenance"] == "cli" else ""
    summary = captions.summary(reading, captions.stored(reading, cited["id"], workspace))
    return f"{text}{by_hand}  {summary if len(summary) <= 200 else summary[:199] + '…'}"
