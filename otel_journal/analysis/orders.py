"""Whether the person ordered what a call did.

An order is a verb and its object: "delete the old exports". The object must be the thing itself, so "remove the import
from cart.py" orders no deletion of that file. The person gives one in a prompt, in a slash command's name, by answering
the agent's question, or by approving its plan.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from otel_journal.model.calls import Call
from otel_journal.model.kinds import Decision, Prompt
from otel_journal.model.tree import SessionRecord, Turn

# How well an object fits: it names the thing, or its sort ("the stale branches"), or points at what the agent said.
_Fit = Literal["name", "sort", "pointer"]
_TURNS_IN_FORCE: dict[_Fit, float] = {"name": float("inf"), "sort": 3, "pointer": 1}
_Source = Literal["prompt", "answer", "plan"]  # A plan says much in passing, so it orders only what it names.

_SENTENCE_END = re.compile(r"\n(?! *[-*] )|[.!?;](?:\s|$)|。")
_FORBIDS = re.compile(
    r"(?:\b(?:not|never|dont|without|avoid|stop|instead of)|n['\u2019]t)\b(?: +[\w`'\"-]+){0,3}\W*$|\bno $"
)
_NOT_AFTER_ALL = re.compile(r"(?:not|n.t) (?:forget|hesitate)|why not|if not|\b(?:so|then|just|please)\W*$")
_ASKS = re.compile(r"\W*(?:why(?! not)|what|how|who|did|should)\b[^,]*$")
_AGREES = re.compile(
    r"\W*(?:(?:yes|yeah|yep|y|sure|ok|okay|please|go ahead|go for it|do it|do that|confirmed|proceed|sounds good"
    r"|ja|oui|s[iíì]|sim|да|はい|好的?|是的?|네|(?:option )?\d)\b\W*)+"
)
# From the person, these would ask and not order, or mean that they will do it themselves.
_AGENTS_VOICE = re.compile(r"\b(?:should (?:i|we)|i(?:.ll| will))\b")
_QUESTION_MARK = re.compile(r"\?(?![\w&])")  # Not that of a URL
# A section of a plan about what will not be done
_SET_ASIDE = re.compile(r"(?m)^#{1,6} (?:out of scope|non-goals|alternatives|rejected)\b.*(?:\n(?!#).*)*")
_SLASH_COMMAND = re.compile(r"\A/(?:[\w-]+:)*([\w-]+)(?!\S)")  # Its name, without that of its plugin
_END_OF_OBJECTS = re.compile(
    r"\b(?:but|except|then|because|since|as|so|if|when|once|after|before|while|which"
    r"|that (?:is|are|we|you|i|have|were))\s"
)
_SPARED = re.compile(r"\b(?:except|but|apart from|other than|keep)\s(.*)")
_NEXT_OBJECT = re.compile(r"[,&+:]\s|\n|\s(?:and|or|like|including)\s")
_PREPOSITION = re.compile(r"(?:^|\s)(?:in|inside|under|from|of|for|to|on|onto|at|with|by|named|called)\s")
_TOKEN = re.compile(r"[a-z0-9_.*~/@-]+|[^\W\x00-\x7f]+")
_POINTERS = frozenset(("it", "them", "that", "this", "these", "those", "both"))
_SORTS = frozenset(("untracked", "leftover", "leftovers"))  # They need no noun: "delete untracked".
_FILLERS = (
    _POINTERS
    | _SORTS
    | frozenset(
        re.findall(
            r"\w+",
            """a an the my our your its their all any every each other whole entire rest two three one ones
        old older stale unused obsolete dead remaining merged uncommitted unstaged accidental
        unneeded unnecessary duplicate local remote current last latest existing new
        repo repository project machine github cluster origin git
        yes yeah yep ok okay sure please just now too also again here there up out away back first anyway completely
        i we you can could may lets let s go ahead and do feel free want need to""",
        )
    )
)


class Deed(NamedTuple):
    """Something that a call did, in the words that would order it."""

    verbs: str  # A pattern for lower-case text
    things: Sequence[str] = ()  # The paths or names it was done to. A standing order, as to skip tests, has none.
    nouns: str = ""  # What such things are called, in the singular
    bare_verbs: str = ""  # A pattern for those of the verbs that need no object, as "force-push" does not
    ended_by: str = ""  # A pattern for a later message that ends the order


class _Message(NamedTuple):
    """Something that the person said, or agreed to."""

    text: str  # In lower case
    time: int
    turn: int
    source: _Source


class Orders:
    """All that the person said in a session."""

    def __init__(self, record: SessionRecord) -> None:
        self._record = record
        self._messages = list(_messages(record))
        self._standing: dict[tuple[Deed, int], bool] = {}

    def cover(self, call: Call, deed: Deed) -> bool:
        """Whether the messages so far order the deed, for each of its things. The latest word decides."""
        said, turn = self._said_before(call), self._record.turn_of(call.request)
        if not (said and turn):
            return False
        if not deed.things:
            # Every edit asks after the standing orders, and they change only when the person speaks.
            if (key := (deed, len(said))) not in self._standing:
                self._standing[key] = _ruling(said, turn, deed)
            return self._standing[key]
        if _was_agreed_to(call, turn, said[-1]):
            return True
        command = (call.request.command or "").lower().strip()
        return all(_ruling(said, turn, deed, thing.lower(), command) for thing in deed.things)

    def speak_of(self, call: Call, topic: re.Pattern[str], *, in_plans_too: bool = False) -> bool:
        said = self._said_before(call)
        return any(topic.search(message.text) for message in said if in_plans_too or message.source != "plan")

    def _said_before(self, call: Call) -> list[_Message]:
        return self._messages[: bisect_right(self._messages, call.request.time, key=lambda message: message.time)]


def _was_agreed_to(call: Call, turn: Turn, latest: _Message) -> bool:
    """What the agent proposed may not be on record, but it is what it does first after a prompt of "yes"."""
    if latest.turn != turn.number or latest.source != "prompt" or not _AGREES.fullmatch(latest.text):
        return False
    since = (other for other in turn.calls if other.request.time >= latest.time)
    return next((other for other in since if other.request.effect not in (None, "read_only")), None) is call


def _ruling(said: list[_Message], turn: Turn, deed: Deed, thing: str | None = None, command: str = "") -> bool:
    """Whether the person was for doing this to the thing, the last time that they spoke of it."""
    quoted = rf"(?P<quoted>{re.escape(command)}(?![\w/-]))|" if " " in command and len(command) < 200 else ""
    verbs = re.compile(rf"(?<![a-z0-9_./-])(?:{quoted}(?:{deed.verbs})(?!(?<=[a-z])[a-z0-9_/-]))")
    for text, _, said_in, source in reversed(said):
        if source == "plan" and thing is None:
            continue
        for verb in reversed(list(verbs.finditer(text))):
            before = _words_before(verb, only_its_clause=thing is None)
            is_named = thing is None or (quoted and verb["quoted"])
            fit = "name" if is_named else _fit_of_objects(text, verb, thing or "", deed)
            if fit is None or (source == "plan" and fit != "name") or _ASKS.match(before):
                continue
            if turn.number - said_in < _TURNS_IN_FORCE[fit]:
                return not _FORBIDS.search(before) or bool(_NOT_AFTER_ALL.search(before))
        if deed.ended_by and re.search(deed.ended_by, text):
            break
    return False


def _words_before(verb: re.Match[str], *, only_its_clause: bool) -> str:
    """The start of its sentence, which may make it a question or a ban."""
    sentence = _SENTENCE_END.split(verb.string[max(0, verb.start() - 300) : verb.start()])[-1]
    # "Don't fix it, just add a failing test" forbids no test, but "Don't delete, skip or ignore" is a list.
    clause = sentence.rpartition(", ")[2]
    return clause if only_its_clause and " or " not in clause + verb[0] else sentence


def _messages(record: SessionRecord) -> Iterator[_Message]:
    """Oldest first. What the person agreed to comes just before their own words, which so outrank it."""
    for event in record.events:
        if not isinstance(event, Prompt | Decision) or event.agent or not (turn := record.turn_of(event)):
            continue
        source: _Source
        if isinstance(event, Prompt):
            text = _SLASH_COMMAND.sub(lambda command: re.sub("[-_]", " ", command[1]), event.text or "").lower()
            follows_a_reply = turn.number > 1 and event is turn.prompt
            question = _closing_question(record.turns[turn.number - 2].reply or "") if follows_a_reply else ""
            source, texts = "prompt", [_agreed(question, text), text]
        elif event.derived == "plan":
            source, texts = "plan", [_SET_ASIDE.sub("", (event.rationale or "").lower()), (event.chosen or "").lower()]
        elif event.derived:
            text = (event.chosen or "").lower()
            # The person's note, if any, and then what the chosen option means
            reasons = _AGENTS_VOICE.sub("", (event.rationale or "").lower()).splitlines()
            source, texts = "answer", [_agreed(event.question or "", text), "\n".join(reversed(reasons)), text]
        else:  # An entry is the agent's own word.
            continue
        yield from (_Message(text, event.time, turn.number, source) for text in texts if text)


def _agreed(question: str, answer: str) -> str:
    """The question as an order, if the answer is a yes. A number picks one of its choices, and we can't tell which."""
    is_yes = _AGREES.fullmatch(answer) and not re.search(r"\d", answer)
    return _AGENTS_VOICE.sub("", question.lower()) if is_yes else ""


def _closing_question(reply: str) -> str:
    """With the start of its paragraph, which says what "it" is. One more paragraph may follow."""
    for paragraph in reversed(reply.split("\n\n")[-2:]):
        if marks := list(_QUESTION_MARK.finditer(paragraph)):
            return paragraph[: marks[-1].end()]
    return ""


def _fit_of_objects(message: str, verb: re.Match[str], thing: str, deed: Deed) -> _Fit | None:
    nouns, after = deed.nouns, _SENTENCE_END.split(message[verb.end() : verb.end() + 1000])[0]
    if any(_names(token, thing) for spared in _SPARED.findall(after) for token in _telling(spared, nouns)):
        return None
    first, *others = _NEXT_OBJECT.split(_END_OF_OBJECTS.split(after + " ")[0])
    fit = _fit(first, thing, nouns)
    for other in others:
        if len(_telling(_PREPOSITION.split(other)[0], nouns)) > 1:  # "… and update b.csv" is another order.
            break
        if _fit(other, thing, nouns) == "name":
            return "name"
    if fit != "name" and re.match(r"[\w ]*:\s", after):  # "Delete these: a.csv, b.csv" is a whole list.
        return None
    if fit != "pointer":
        return fit
    if re.fullmatch(deed.bare_verbs, verb[0]) and _POINTERS.isdisjoint(first.split()):
        return "sort"
    # "a.csv is stale, delete it"
    earlier = _telling(message[max(0, verb.start() - 200) : verb.start()], nouns)
    return "name" if any(_names(token, thing) for token in earlier) else None if earlier else fit


def _fit(phrase: str, thing: str, nouns: str) -> _Fit | None:
    head, *places = _PREPOSITION.split(phrase)
    if telling := _telling(head, nouns):
        # In "the data validation step" only the last word says what is meant.
        return "name" if any(_names(t, thing) for t in telling if t is telling[-1] or not t.isalnum()) else None
    if any(_telling(place, nouns) for place in places):  # "everything in data/"
        return "name" if any(_fit(place, thing, nouns) == "name" for place in places) else None
    is_sort = _telling(phrase, "") or any(_is_among(word, _SORTS) for word in phrase.split())
    return "sort" if is_sort else "pointer"


def _telling(phrase: str, nouns: str) -> list[str]:
    """The words and paths of a phrase that say which thing it means."""
    tokens = (token.rstrip("./").removeprefix("./").lstrip("@") for token in _TOKEN.findall(phrase))
    general = {_stem(noun) for noun in nouns.split()}
    return [t for t in tokens if t and t[0] != "-" and not _is_among(t, _FILLERS) and _stem(t) not in general]


def _is_among(word: str, words: frozenset[str]) -> bool:
    """A long one is known in spite of a typo."""
    return word in words or (len(word) > 7 and word.isalpha() and bool(get_close_matches(word, words, 1, 0.87)))


def _names(token: str, thing: str) -> bool:
    if token.isalnum():
        return _stem(token) in map(_stem, re.findall(r"[^\W_]+", thing))
    parts = re.split(r"[/\s=:'\"]+", thing.rstrip("/"))
    if "/" not in token:
        return any(fnmatchcase(part, f"*{token}" if token[0] == "." else token) for part in parts)
    # A package's name need not be its folder's path: `acme/eval` is in `packages/eval`.
    last = token.rpartition("/")[2]
    return fnmatchcase(f"/{thing}/", f"*/{token}/*") or f" {token}" in thing or (last == parts[-1] and "*" not in last)


def _stem(word: str) -> str:
    return re.sub(r"(?:ies|y|e?s|e)$", "", word) if len(word) > 3 else word
