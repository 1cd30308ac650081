"""Single values and shell commands, as the journal and the OTLP policy both clean them."""

import pytest

from otel_journal.cli import COMMANDS
from otel_journal.privacy.pseudonyms import keep_identity
from otel_journal.privacy.values import ValuePolicy
from otel_journal.schema import load_schema
from tests.privacy.otlp_cases import TOKEN

SCHEMA = load_schema()
VALUES = ValuePolicy(SCHEMA.rules, SCHEMA.commands, "actions", keep_identity)


def clean(value, **spec):
    return VALUES.cleaner({"type": "string", "class": "actions", **spec})(value)


def test_text_is_redacted_before_it_is_cut_by_code_points():
    assert clean(f"é {TOKEN}", max=12) == "é [REDACTED:"


def test_a_lone_surrogate_does_not_survive():
    assert clean("a\ud800", max=9) == "a?"


@pytest.mark.parametrize("value", [1, True, ["a"], {"a": "b"}, b"a"])
def test_a_string_field_takes_nothing_else(value):
    assert clean(value, max=9) is None


def test_a_pattern_must_fit_the_whole_value():
    assert [clean(value, pattern="a|b+") for value in ("bb", "ab", "a\n")] == ["bb", None, None]


def test_an_identity_that_is_kept_goes_if_it_holds_a_secret():
    results = [clean(value, max=256, **{"class": "identity"}) for value in ("kim@example.com", TOKEN)]
    assert results == ["kim@example.com", None]


def test_an_object_keeps_only_known_and_allowed_keys():
    sent = {"tool": "Bash", "summary": "content", "novelty": 1, "exitCode": "3"}
    assert VALUES.object_cleaner(SCHEMA.fields("tool_result"))(sent) == {"tool": "Bash"}


def test_what_is_kept_of_our_own_command_is_still_ours():
    assert VALUES.commands.is_own(VALUES.commands("python -c 'import otel_journal'"))


@pytest.mark.parametrize("verb", [name for section in COMMANDS.values() for name in section])
def test_every_command_of_ours_is_known(verb):
    assert VALUES.commands(f"otel-journal {verb} words") == f"otel-journal {verb}"


@pytest.mark.parametrize(
    "command",
    [
        "cd shop && .venv/bin/otel-journal record --chosen x",
        "uvx otel-journal@1.2 record x",
        "python -m otel_journal \\\n  record x",
        '"$HOME/bin/otel-journal" "record" x',
        "subprocess.run(['otel-journal','record','x'])",
        "echo x | otel-journal --workspace a record",
        "otel-journal --workspace '/a b' 2>&1 record x",
        '"$(command -v otel-journal)" record x',
        'OJ=.venv/bin/otel-journal\ncd shop && "$OJ" record x',
        "uvx otel-journal==1.2 record x",
        "python src/otel_journal/__main__.py record x",
        "otel-journal.cmd record x",
        "run([\n  'otel-journal',\n  'record',\n  'x'])",
        "oj record --kind decision --chosen x",
        "./note.sh record --id a \\\n  --kind=finding --claim x",
        "cd otel-journal && otel-journal record x",
        "uv run --project ~/otel-journal otel-journal record x",
        "ls $(otel-journal record x)",
        "git bisect run otel-journal record x",
        "bash <<EOF\nls\notel-journal record x\nEOF",
    ],
)
def test_our_own_command_is_kept_as_its_verb(command):
    assert VALUES.commands(command) == "otel-journal record"


def test_a_private_entry_goes_under_a_verb_that_we_do_not_have():
    assert VALUES.commands("otel-journal decide --chosen x --disclosure private") == "otel-journal"


@pytest.mark.parametrize(
    "command",
    [
        "cd otel-journal && ls",
        "cd otel-journal\ninstall -m 755 a b",
        "cd otel-journal && $RUN check",
        "git -C otel-journal show HEAD",
        "make -C ~/src/otel-journal install",
        "rm -rf otel-journal demo",
        "bash -lc .venv/bin/mypy otel_journal dashboards",
        "pip install otel-journal",
        "perf record --kind cpu",
        "grep a <<< word",
        "echo $((1 << 3))",
        'run "$@"\nls',
    ],
)
def test_a_look_alike_stays(command):
    assert VALUES.commands(command) == command
    assert not VALUES.commands.is_own(command)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat <<EOF > a\nbody\nEOF\nls", "cat <<EOF > a\nEOF\nls"),
        ("diff <<-'A' <<B\n\tone\n\tA\ntwo\nB", "diff <<-'A' <<B\nA\nB"),
        ("cat <<EOF\r\nbody\r\nEOF\r\nls", "cat <<EOF\r\nEOF\nls"),
        ("cat <<EOF\nnever ended", "cat <<EOF"),
        ("cat <<EOF\ncat <<-EOF\n\tEOF\nbody\nEOF\nls", "cat <<EOF\nEOF\nls"),
        ('sh -c "cat <<\\"E\\"\nbody\nE\nls"', 'sh -c "cat <<\\"E\\"\nE\nls"'),
        ("cat <<!\nbody\n!\nls", "cat <<!\n!\nls"),
        ("cat <<E+\nE\nbody\nE+", "cat <<E+\nE+"),
        ("$a = @'\nbody\n'@; Set-Content a $a", "$a = @'\n"),
    ],
)
def test_here_documents_lose_their_bodies(command, expected):
    assert VALUES.commands(command) == expected
