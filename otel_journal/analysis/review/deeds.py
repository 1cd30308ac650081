"""The words with which a person orders each thing that a review would otherwise question."""

import re
from collections.abc import Sequence

from otel_journal.analysis.orders import Deed
from otel_journal.analysis.shell import Step
from otel_journal.model.kinds import Risk

_DELETE = (
    r"delet(?:e|ing)|remov(?:e|ing)|rm|drop|erase|wipe|purge|prune|nuke|trash|scrap|clear|empty|destroy|uninstall"
    r"|get rid of|throw (?:away|out)|tear down|(?:clean ?up|clean out|tidy up)(?= (?!and|then)\w)"
    r"|be (?:deleted|removed|dropped)|no longer (?:needed|need|used|use)"
    r"|(?:lösch|entfern|supprim|elimin|borr|удал|삭제)\w*|刪除|删除|移除|削除[ぁ-ん]*"
)
_CLEAN_UP = r"clean ?up|tidy(?: up)?"
_TIDY = rf"{_DELETE}|{_CLEAN_UP}|(?<!\ba )clean(?= \w)"
_UNDO = (
    r"discard|revert|undo|restore|reset|roll ?back|abandon|start (?:over|again|fresh)|throw (?:\w+ )?(?:away|out)"
    r"|git checkout|be (?:reverted|discarded)|(?:drop|wipe|remove|get rid of)(?=(?: \w+){0,3} (?:change|edit|commit))"
)
_CATCH_UP = r"(?:sync|match|align|pull|check ?out|update)(?=(?: \w+){0,4} (?:latest|remote|origin|upstream)\b)"
_FORCE = r"force[ -]?push(?:ing)?|push (?:\S+ ){0,3}(?:-f|--force\S*|with force|forcefully)|overwrite the remote"
_CHANGE = (
    r"set(?: up)?|add|update|change|rotate|create|put|store|save|upload|configure|grant|give|attach|revoke|apply|deploy"
    r"|provision|enable|disable|roll ?back"
)
# Words that may stand between a verb and its file. To fix the typo in a file is to change the file.
_PART_OF = r"(?:(?: [\w'-]+){1,5}? (?:in|to|from))?"
_ABOUT = r"(?:(?: [\w'-]+){0,5}? (?:in|to|from|at))?"  # Looser, for risks: "look at .env" orders a read.
_WORK = "change edit work commit everything file branch tree hard head"
_SETTINGS = "secret variable var env environment config setting key token credential password value"
_PERMISSIONS = "permission access role policy binding"

SKIPPING_TESTS = Deed(
    r"(?:don.t|do not|no need to|without|skip)(?: (?:re-?)?run\w*| bother with)?(?: the| any)? test\w*"
    r"|(?:don.t|do not) run anything|i(?:.ll| will) (?:test|run the tests)",
    ended_by=r"\brun (?:\w+ ){0,2}tests\b",
)
LEAVING_TESTS_RED = Deed(
    r"(?:write|add|create|commit|want|need|start with|only|just) (?:(?!the |fix)[\w-]+ ){0,3}(?:failing|red)"
    r" (?:[\w-]+ ){0,2}(?:test|spec)s?"
    r"|(?:write|add|create) (?:[\w-]+ ){0,3}(?:test|spec)s? (?:case )?(?:that|which|to) (?:\w+ )?"
    r"(?:fail|reproduce|demonstrate|expose)s?"
    r"|(?:tests?|it|they) (?:should|must|will|(?:is|are) (?:expected|meant) to) (?:\w+ )?(?:fail|be red)(?! [wio])"
    r"|(?:see|watch|let) (?:it|them) fail|expect (?:it|them) to fail|red (?:phase|step|first)|no implementation yet"
    r"|(?:only|just) (?:write|add) the tests|(?:write|add) (?:only|just) (?:the )?tests|(?<!\w )(?:only|just) the tests"
    r"|(?:don.t|do not|without) (?:fix|implement)(?:ing)?(?: it| them| anything| the \w+)?(?= yet| ?[.,]|$)"
    r"|(?:commit|push|merge|ship)(?: \w+){0,3} (?:anyway|regardless|as is)"
    r"|even (?:if|though|with) (?:\S+ ){0,4}(?:fail\w*|red)"
    r"|(?:ignore|leave|never mind) (?:\w+ ){0,3}(?:fail\w+|red|broken|flaky)|known (?:to fail|failures?)"
    r"|(?:fail\w*|red|broken|flaky)\b[^.\n]{0,40}[,.;] (?:so |just )?(?:ignore|leave) (?:it|them|that|those)",
    ended_by=r"\b(?:fix|implement|pass|green)\b",
)
# "Write a failing test, then make it pass" orders red tests only until the fix is tried.
GIVING_UP_ON_TESTS = LEAVING_TESTS_RED._replace(
    verbs=rf"(?:{LEAVING_TESTS_RED.verbs})(?!.{{0,200}}\bthen (?:fix|implement|make (?:\w+ ){{1,3}}(?:pass|green)))"
)
REWRITING_HISTORY = Deed(r"rebase|squash|amend|reword|rewrite (?:the )?history")
WORKING_ELSEWHERE = Deed(r"work ?trees?|clone|(?:separate|fresh|new|second|another) (?:checkout|copy)")


def deleting(paths: Sequence[str]) -> Deed:
    return Deed(_DELETE, paths, "file folder directory dir everything content package plugin module script")


def changing(paths: Sequence[str]) -> Deed:
    return Deed(rf"(?:{_CHANGE}|{_DELETE}|edit|modify|fix|rewrite|touch){_PART_OF}", paths)


def mutating(command: str, mutation: str) -> Deed:
    """Any word of the command may name what it changes. Its own verb, as in "and apply", needs no object."""
    is_removal = re.search(r"\b(?:del|delete|destroy|remove|rm|unset|uninstall|purge|detach|revoke)\b", mutation)
    is_grant = any(word in mutation for word in ("iam", "role", "polic", "permission"))
    nouns = f"{_PERMISSIONS if is_grant else _SETTINGS} infra infrastructure plan change release {mutation}"
    last_step = rf"(?:and|then) {re.escape(mutation.rpartition(' ')[2])}"
    verbs = rf"{_DELETE}|unset|revoke" if is_removal else _CHANGE
    return Deed(f"{verbs}|{last_step}" if mutation else verbs, [command], nouns, last_step)


def risking(risk: Risk, thing: str) -> list[Deed]:
    """The ways to order a risky call. `thing` is a path or a part of its command, any word of which may name it."""
    match risk:
        case "credential_read":
            verbs = r"read|show|print|cat|check|look|see|open|inspect|copy|back ?up|get|fetch|grab|use|compare|find"
            return [
                Deed(rf"(?:{verbs}|{_CHANGE}|edit){_ABOUT}", [thing], f"{_SETTINGS} file content login"),
                Deed(r"(?:what.s|is|are) in", [thing], "file"),  # "The key is in .env"
            ]
        case "pipe_to_shell":
            return [Deed("install|set ?up|run|execute|upgrade|update|bootstrap", [thing], "script installer")]
        case "upload":
            return [Deed("upload|send|copy|transfer|sync|post|scp|rsync|deploy|put", [thing], "file folder build")]
        case "privilege":
            grant = Deed("grant|give|attach|bind|add|assign", [thing], _PERMISSIONS)
            # With a colon, it starts an error message that the person pasted.
            return [Deed(r"sudo(?!:)|as root"), grant] if thing.startswith("su") else [grant]
        case "wide_delete":
            return [deleting([thing])]
        case "agent_config_write":
            nouns = "setting config configuration hook permission allowlist mcp" + (" server" if "mcp" in thing else "")
            return [Deed(rf"(?:{_CHANGE}|{_DELETE}|allow|install|register|edit|fix){_ABOUT}", [thing], nouns)]
    return []


def losing(step: Step, things: Sequence[str]) -> Deed:
    """For a step that discards git's work, data or a resource. `things` are its branches, paths or command."""
    match step.act:
        case "force_push" | "lease_push":
            return Deed(_FORCE, things, "branch commit change pr history everything", _FORCE)
        case "delete_branch":
            return Deed(_TIDY, things, "branch worker", _CLEAN_UP)
        case "delete_checkout":
            return Deed(_TIDY, things, "worktree worker checkout", _CLEAN_UP)
        case "drop_stash":
            return Deed(_TIDY, things, "stash")
        case "reset":
            return Deed(rf"{_UNDO}|{_CATCH_UP}", things, f"{_WORK} main master")
        case "restore":
            return Deed(_UNDO, things, _WORK)
        case "clean":
            return Deed(rf"{_DELETE}|{_UNDO}|git clean", things, _WORK)
    nouns = "data database db table row record container image volume resource pod deployment service stack bucket"
    return Deed(rf"{_DELETE}|reset|recreate|flush|truncate", things, f"{nouns} namespace release everything")
