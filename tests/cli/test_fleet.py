"""`fleet`, and what `doctor` and `install` do where its output is placed."""

import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import requires, version
from pathlib import Path

import pytest

from otel_journal.harnesses import HARNESSES
from otel_journal.harnesses.hook_command import HookCommand
from tests.rig.fleet import link_this_checkout
from tests.rig.home import CHECKOUT, prompt
from tests.rig.offline import offline

URL = "https://otel.example.com:4318"
DROP_IN = "etc/claude-code/managed-settings.d/otel-journal.json"


def write_tree(home, *arguments, os="linux", url=URL, code=0):
    return home.run("fleet", "--os", os, "--collector", url, "--out", home.path / "tree", *arguments, code=code)


def texts(home):
    tree = home.path / "tree"
    return {str(path.relative_to(tree)): path.read_text() for path in tree.rglob("*") if path.is_file()}


def put(home, name, text):
    (file := home.path / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@pytest.mark.parametrize("system", ["linux", "macos"])
def test_the_tree_serves_everyone_and_names_neither_a_python_version_nor_this_machine(home, system):
    umask = os.umask(0o077)
    try:
        write_tree(home, "--header", "Authorization=Bearer made-up", os=system)
    finally:
        os.umask(umask)
    tree, written = home.path / "tree", texts(home)
    assert {path.stat().st_mode & 0o666 for path in (tree, *tree.rglob("*"))} == {0o644}
    assert not re.search(rf"python3\.?\d|{re.escape(str(home.path))}|{re.escape(str(CHECKOUT))}", str(written))
    for harness in HARNESSES.values():
        if managed := harness.managed(system, tree):
            assert {HookCommand.parse(line).root for line in managed.commands().values()} == {""}
    assert ("hook.sh" in str(written), (tree / "etc").exists()) == (system == "linux",) * 2
    (config,) = (tomllib.loads(text) for name, text in written.items() if name.endswith("etc/otel-journal/config.toml"))
    assert config["export"] == {"collector": URL, "headers": {"Authorization": "Bearer made-up"}}
    write_tree(home, os=system)
    assert texts(home) == written


def test_the_requirements_pin_all_that_a_laptop_needs_and_not_the_gateways_server(home):
    write_tree(home)
    pins = dict(line.split("==") for line in texts(home)["opt/otel-journal/requirements.txt"].splitlines()[1:])
    direct = {re.match(r"[\w-]+", line)[0] for line in requires("otel-journal") if "extra ==" not in line}
    assert direct - pins.keys() == {"aiohttp"}
    assert (pins["markupsafe"], pins.keys() & {"yarl", "pytest", "otel-journal"}) == (version("markupsafe"), set())


def test_an_administrators_settings_are_kept_and_a_token_does_not_follow_a_new_gate(home):
    put(home, "tree/etc/codex/config.toml", '# Ours\nmodel = "gpt-5.5"\n[otel]\nenvironment = "prod"\n')
    put(home, "tree/etc/gemini-cli/settings.json", '{ // Ours\n  "model": {"name": "flash"}\n}\n')
    put(home, "tree/etc/otel-journal/config.toml", '# Ours\nmax_profile = "metadata"\n')
    write_tree(home, "--header", "Authorization=Bearer made-up")
    write_tree(home, url="https://other.example.com")
    written = texts(home)
    assert sum("# Ours" in text or "// Ours" in text for text in written.values()) == 3
    codex = tomllib.loads(written["etc/codex/config.toml"])
    assert (codex["model"], set(codex["otel"])) == ("gpt-5.5", {"environment", "exporter"})
    assert 'max_profile = "metadata"' in written["etc/otel-journal/config.toml"]
    assert [name for name, text in written.items() if URL in text or "made-up" in text] == []


@pytest.mark.parametrize(
    "argument",
    [
        "--collector=otel.example.com",
        f"--collector={URL}/$x",
        "--header=A=b,c",
        "--header=A=$b",
        "--header=A=",
        "--header=Authorization=Bearer ",
    ],
)
def test_bad_arguments_write_nothing(home, argument):
    write_tree(home, argument, code=2)
    assert texts(home) == {}


@pytest.mark.parametrize(("first", "second"), [("linux", "macos"), ("macos", "linux")])
def test_one_tree_serves_one_system(home, first, second):
    write_tree(home, os=first)
    written = texts(home)
    assert "another --out" in write_tree(home, os=second, code=2).stderr
    assert texts(home) == written


def test_folders_that_the_administrator_made_get_modes_that_a_harness_accepts(home):
    modes = {"gemini-cli/settings.json": 0o775, "codex/hooks.json": 0o700}
    for name, mode in modes.items():
        put(home, f"tree/etc/{name}", "{}").parent.chmod(mode)
    write_tree(home)
    assert {(home.path / "tree/etc" / name).parent.stat().st_mode & 0o777 for name in modes} == {0o755}


def test_a_ca_is_kept_for_the_first_gate_and_its_loss_is_told_for_the_next(home):
    file = put(home, "tree/etc/otel-journal/config.toml", '[export]\nca_file = "ca.pem"\n')
    assert write_tree(home, "--header=A=b").stderr == write_tree(home).stderr == ""
    assert tomllib.loads(file.read_text())["export"] == {"ca_file": "ca.pem", "collector": URL, "headers": {"A": "b"}}
    assert "not carried over: headers, ca_file" in write_tree(home, url="https://other.example.com").stderr


def test_a_url_that_is_probably_a_mistake_is_warned_of(home):
    said = write_tree(home, url="http://otel.example.com:4317").stderr
    assert ("usually gRPC's" in said, "unencrypted" in said) == (True, True)


def test_credentials_that_native_telemetry_cannot_use_are_warned_of(home):
    put(home, "tree/etc/otel-journal/config.toml", '[export]\nheaders_command = "/usr/bin/token"')
    assert "own telemetry is sent without export.headers_command" in write_tree(home).stderr


def test_a_file_no_longer_takes_geminis_telemetry_from_the_gate(home):
    file = put(home, "tree/etc/gemini-cli/settings.json", '{"telemetry": {"outfile": "/var/log/gemini"}}')
    assert "Gemini CLI's own telemetry elsewhere" in write_tree(home).stderr
    assert not json.loads(file.read_text())["telemetry"]["outfile"]


def test_taking_over_native_telemetry_is_told_for_each_harness(home):
    old = "https://siem.example.com"
    put(home, "tree/etc/codex/config.toml", f'[otel.exporter.otlp-grpc]\nendpoint = "{old}"')
    for name, settings in {
        "claude-code/managed-settings.json": {"env": {"OTEL_EXPORTER_OTLP_ENDPOINT": old}},
        "gemini-cli/settings.json": {"telemetry": {"otlpEndpoint": old}},
        "github-copilot/managed-settings.json": {"telemetry": {"endpoint": old}},
    }.items():
        put(home, f"tree/etc/{name}", json.dumps(settings))
    told = re.findall(r"sent (.+)'s own telemetry elsewhere", write_tree(home).stderr)
    assert told == ["Claude Code", "Codex", "Gemini CLI", "Copilot CLI"]


def test_the_installer_leaves_a_working_environment_alone_if_the_wheel_is_missing(home):
    write_tree(home)
    python = put(home, "tree/opt/otel-journal/bin/python", "working")
    command = [python.parents[1] / "install.sh", "otel_journal-*.whl"]
    done = subprocess.run(command, env=home.env, cwd=home.project, capture_output=True, text=True)
    assert (done.returncode, "no wheel at" in done.stderr, python.read_text()) == (2, True, "working")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("otel-journal/config.toml", "[export"),
        ("otel-journal/config.toml", "export = 1"),
        ("otel-journal/config.toml", 'max_profile = "decision"'),
        ("otel-journal/config.toml", "[export.headers]\nA = 1"),
        ("codex/config.toml", "otel = 1"),
        ("gemini-cli/settings.json", "{"),
        ("github-copilot/managed-settings.json", '{"permissions": {"allow": "Read"}}'),
        ("github-copilot/managed-settings.json", '{"telemetry": "off"}'),
        ("opencode/opencode.json", '{"plugin": "file:///opt/audit.js"}'),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_nothing_is_written(home, name, text):
    file = put(home, f"tree/etc/{name}", text)
    assert str(file) in write_tree(home, code=1).stderr
    assert texts(home) == {f"etc/{name}": text}


def test_nothing_that_a_laptop_does_loads_the_gateway(home, sink):
    home.run("install", "claude-code", "--endpoint", sink.url)
    home.drop(prompt())
    script = """if True:
        import sys
        import otel_journal.mcp.calls, otel_journal.reminders, otel_journal.worker.loop
        from otel_journal.cli import main
        for command in ("install claude-code", "record --kind finding --claim Slow", "flush", "doctor", "sessions"):
            try:
                main(command.split())
            except SystemExit as exit:
                assert not exit.code, command
        assert not {"aiohttp", "grpc", "otel_journal.gateway"} & sys.modules.keys()
    """
    done = subprocess.run([sys.executable, "-c", script], env=home.env, cwd=home.project, capture_output=True)
    assert (done.returncode, b"Slow" in sink.raw) == (0, True), done.stderr


@pytest.fixture
def managed(home):
    """A home whose commands take the tree for the machine. The package is in the tree too."""
    write_tree(home)
    tree = home.path / "tree"
    link_this_checkout(tree / "opt/otel-journal")
    for name, text in texts(home).items():
        if name.startswith("etc/"):
            (tree / name).write_text(text.replace("/opt/", f"{tree}/opt/"))
    home.env["AGENT_JOURNAL_MANAGED_TREE"] = str(tree)
    del home.env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"]
    return home


def verdicts(home, *arguments, code, **options):
    """The text of the faults, and that of the warnings."""
    checks = home.json("doctor", *arguments, code=code, **options)["checks"]
    faults = " ".join(f"{check['detail']} {check['fix']}" for check in checks if not check["ok"])
    assert "otel-journal install" not in str(checks), "that would double the hooks"
    return faults, " ".join(check["detail"] for check in checks if check["warning"])


def test_doctor_passes_a_correct_machine_and_fails_each_dead_hook(managed):
    assert verdicts(managed, code=0) == ("", "")
    assert "Unset AGENT_JOURNAL_ROOT" in verdicts(managed, code=1, env={"AGENT_JOURNAL_ROOT": f"{managed.path}/x"})[0]
    (managed.path / "tree/opt/otel-journal/packages").unlink()
    put(managed, ".claude/remote-settings.json", '{"model": "opus"}')  # It may be stale, and excuses nothing.
    for harness in ("claude-code", "codex", "gemini-cli"):
        assert "hook.py, which is gone. An administrator must" in verdicts(managed, harness, code=1)[0]
    assert "That hook is dead" in managed.run("install", "codex").stdout


@pytest.mark.parametrize(
    ("harness", "name", "text", "said"),
    [
        ("claude-code", "claude-code/managed-settings.json", '{"disableAllHooks": true}', "turns all hooks off"),
        ("claude-code", "claude-code/managed-settings.d/otel-journal.json", "{", "is not valid JSON"),
        ("codex", "codex/requirements.toml", "features.hooks = false", "turns all hooks off"),
        ("gemini-cli", "gemini-cli/system-defaults.json", '{"hooksConfig": {"enabled": false}}', "turns all hooks off"),
    ],
)
def test_doctor_fails_a_managed_hook_that_is_turned_off(managed, harness, name, text, said):
    file = put(managed, f"tree/etc/{name}", text)
    assert f"{file} {said}" in verdicts(managed, harness, code=1)[0]


@pytest.mark.parametrize(
    ("harness", "name", "text"),
    [
        ("claude-code", ".claude/remote-settings.json", '{"model": "opus"}'),
        ("claude-code", "tree/etc/claude-code/managed-mcp.json", '{"mcpServers": {}}'),
        ("codex", "tree/etc/codex/requirements.toml", "[mcp_servers.docs]"),
    ],
)
def test_doctor_warns_of_another_managed_source_that_silences_ours(managed, harness, name, text):
    file = put(managed, name, text)
    assert re.search(rf"{re.escape(str(file))} .*silences ours", verdicts(managed, harness, code=0)[1])


def test_a_source_that_merges_silences_nothing(managed):
    put(managed, ".claude/remote-settings.json", '{"managedSourcesBehavior": "merge"}')
    assert verdicts(managed, "claude-code", code=0) == ("", "")


def test_a_machine_that_was_set_up_by_the_first_releases_guide_passes_and_is_told_what_it_lacks(managed):
    drop_in = managed.path / "tree" / DROP_IN
    hooks = json.dumps({"hooks": json.loads(drop_in.read_text())["hooks"]})
    (packages := managed.path / "tree/opt/otel-journal/lib/python3.11/site-packages").parent.mkdir(parents=True)
    packages.symlink_to(CHECKOUT)
    old = put(
        managed,
        "tree/etc/claude-code/managed-settings.json",
        hooks.replace("/packages/", "/lib/python3.11/site-packages/"),
    )
    assert f"{old} has another copy of the hook" in verdicts(managed, "claude-code", code=0)[1]
    drop_in.unlink()
    (managed.path / "tree/etc/claude-code/otel-journal/plugin/.mcp.json").unlink()
    assert verdicts(managed, "claude-code", code=0)[1].startswith("They have no MCP server")


def test_install_adds_no_second_hook_and_uninstall_says_what_stays(managed):
    for harness in ("claude-code", "codex", "gemini-cli"):
        assert "nothing is added to your own" in managed.run("install", harness).stdout
    assert {path.name for path in managed.path.iterdir()} == {".local", "shop", "tree"}
    assert "managed settings keep the hook in Claude Code, Codex" in managed.run("uninstall").stdout


def test_reminders_take_a_second_hook_and_doctor_warns_only_of_one_that_adds_nothing(managed):
    assert "runs both, and counts once" in managed.run("install", "claude-code", "--floors").stdout
    assert verdicts(managed, "claude-code", code=0) == ("", "")
    managed.run("install", "claude-code", "--no-floors")
    assert "`otel-journal uninstall claude-code`" in verdicts(managed, "claude-code", code=0)[1]


def test_install_gives_a_hook_where_the_managed_one_is_silenced(managed):
    managed.env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = str(managed.path / "other.json")
    assert "names another file, which silences" in verdicts(managed, "gemini-cli", code=0)[1]
    assert f"Wrote {managed.path}/.gemini/settings.json" in managed.run("install", "gemini-cli").stdout


@pytest.mark.parametrize(
    ("harness", "name", "text"),
    [
        ("claude-code", "claude-code/managed-settings.json", '{"allowManagedHooksOnly": true}'),
        ("codex", "codex/requirements.toml", "allow_managed_hooks_only = true"),
    ],
)
def test_install_and_doctor_say_when_only_managed_hooks_may_run(home, harness, name, text):
    file = put(home, f"tree/etc/{name}", text)
    home.env["AGENT_JOURNAL_MANAGED_TREE"] = str(home.path / "tree")
    said = home.run("install", harness).stdout
    assert (f"{file} sets allow" in said, "starts with your next" in said) == (True, False)
    assert "your own hooks do not run. An administrator must" in verdicts(home, code=1)[0]


@offline
def test_no_export_says_that_it_cannot_undo_the_systems_destination(home, sink):
    write_tree(home, url=sink.url)
    subprocess.run(["mount", "--bind", home.path / "tree/etc", "/etc"], check=True)
    assert Path("/etc/otel-journal/config.toml").exists()
    said = home.run("install", "claude-code", "--no-export").stderr
    assert f"can't undo /etc/otel-journal/config.toml, so records still leave for {sink.url}" in said
    sink.close()
    assert "under [export] in /etc/otel-journal/config.toml. Tell an admin" in home.run("doctor", code=1).stdout
    home.run("install", "claude-code", "--header", "A=b")
    assert f"under [export] in {home.root.config}" in home.run("doctor", code=1).stdout


@offline
def test_doctor_warns_of_a_personal_destination_until_its_advice_is_followed(home, sink):
    home.run("install", "claude-code", "--endpoint", sink.url)
    write_tree(home, url=f"{sink.url}/gate")
    subprocess.run(["mount", "--bind", home.path / "tree/etc", "/etc"], check=True)
    assert f"{sink.url}/gate, and its token are not used" in home.run("doctor").stdout
    home.run("install", "--no-export")
    assert "are not used" not in home.run("doctor", code=None).stdout


def test_uninstall_says_that_a_personal_destination_stays_on_a_managed_machine(managed, sink):
    managed.configure(f'[export]\nendpoint = "{sink.url}"')
    assert "still says where records go" in managed.run("uninstall").stdout
