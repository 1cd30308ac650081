"""`export.include` and `export.exclude`."""

import json
import subprocess

import pytest

from otel_journal import config
from otel_journal.service.sending import flush_within
from otel_journal.system.remotes import remote_name
from tests.released.names import HERE, restore
from tests.rig.home import bash, prompt, stop
from tests.rig.sink import OK, Answer
from tests.transcripts.lines import append, turn


@pytest.fixture
def choose(home, sink):
    def choose(**lists):
        rules = "".join(f"\n{key} = {json.dumps(patterns)}" for key, patterns in lists.items())
        home.configure(f'[journal]\nprofile = "decisions"\n[export]\nendpoint = "{sink.url}"{rules}')

    return choose


@pytest.fixture
def places(home):
    """Folders, by the id of the session that works there."""

    def git(folder, *arguments):
        (home.path / folder).mkdir(parents=True, exist_ok=True)
        identity = ["-c", "user.name=Kim", "-c", "user.email=kim@example.com", "-c", "protocol.file.allow=always"]
        subprocess.run(["git", *identity, *arguments], cwd=home.path / folder, env=home.env, check=True)

    remotes = {
        "work/shop": ("origin", "https://github.com/Acme/Shop.git"),
        "own/blog": ("origin", "git@github.com:kim/blog.git"),
        "other-name": ("home", "ssh://git@ssh.github.com:443/kim/notes"),
        "ssh-alias": ("origin", "git@own-hub:kim/diary.git"),
        "git-alias": ("origin", "mine:recipes"),
        "kimchi": ("origin", "https://github.com/kimchi/shop"),
    }
    for folder, remote in remotes.items():
        git(folder, "init", "-q")
        git(folder, "remote", "add", *remote)
        git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    git(".", "config", "--global", "url.https://github.com/kim/.insteadOf", "mine:")
    append(home.path / ".ssh/config", []).write_text("Host own-hub\n  HostName github.com\n")
    git("own/blog", "worktree", "add", "-q", "../../worktree")
    git("work/shop", "submodule", "add", "-q", str(home.path / "kimchi"), "lib")
    folders = {name.rpartition("/")[2]: name for name in [*remotes, "worktree", "work/shop/lib", "own/blog/posts"]}
    folders |= {"loose": "own/loose", "scratch": "own-scratch"}
    for folder in folders.values():
        (home.path / folder).mkdir(exist_ok=True)
    return {name: str(home.path / folder) for name, folder in folders.items()}


def work_in(home, session, folder):
    home.drop(*(p | {"session_id": session, "cwd": folder} for p in [prompt(), *bash("ls"), stop()]))


def sessions_at(sink):
    return {record["attributes"].get("session.id") for record in sink.logs() + sink.spans()}


@pytest.mark.parametrize(
    ("name", "urls"),
    {
        "github.com/kim/blog": "https://kim:word@www.GitHub.com/Kim/blog.git/ git@github.com:kim/blog.git "
        "git+ssh://git@ssh.github.com:443/kim/blog git://github.com/kim/blog github.com:/kim/blog github.com/kim/blog",
        "dev.azure.com/acme/web/shop": "https://acme@dev.azure.com/acme/web/_git/shop "
        "git@ssh.dev.azure.com:v3/acme/web/shop",
        "git.example.com/web/shop": "https://git.example.com/scm/web/shop.git ssh://git@git.example.com:7999/web/shop.git",
        "github.com/1984/shop": "git@github.com:1984/shop.git",
    }.items(),
)
def test_a_remote_has_one_name(name, urls):
    assert {remote_name(url) for url in urls.split()} == {name}


def test_what_each_rule_chooses(home, cli, choose, places, monkeypatch):
    def sent(**lists):
        choose(**lists)
        lines = cli("preview", "--since", "1d").stdout.splitlines()
        return {line.split()[-1] for line in lines if line.startswith("    session.id")}

    for session, folder in places.items():
        work_in(home, session, folder)
    (home.path / "link").symlink_to("own")
    every, blog = set(places), {"blog", "posts", "worktree"}
    assert sent() == sent(include=[], exclude=[]) == every
    for owner in ("github.com/kim", "https://github.com/kim/*", "git@github.com:KIM", "kim"):
        assert every - sent(exclude=[owner]) == blog | {"other-name", "ssh-alias", "git-alias"}
    assert every - sent(exclude=["*/kim/b*"]) == every - sent(exclude=["github.com/kim/blog.git"]) == blog
    for path in ("~/own", "~/link/", f"{home.path}/own/*", "/**/own"):
        assert every - sent(exclude=[path]) == blog | {"loose"}
    assert every - sent(exclude=["~/own/blog/posts"]) == {"posts"}
    assert sent(include=["github.com/acme"]) == sent(include=["~/work"]) == {"shop", "lib"}
    assert sent(include=["github.com", "~/own-scratch"], exclude=["kim"]) == {"shop", "lib", "kimchi", "scratch"}

    (system := home.path / "system.toml").write_text('[export]\ninclude = ["acme", "kim"]\nexclude = ["~/own"]')
    monkeypatch.setattr(config, "SYSTEM_CONFIG", system)
    assert sent(include=["acme", "kimchi", "kim/blog"], exclude=["~/work/shop/lib"]) == {"shop"}


def test_a_submodule_of_a_worktree_and_a_name_as_the_finder_spells_it(home, sink, cli, choose, places):
    for arguments in ("commit -qm Lib", "worktree add -q ../second", "-C ../second submodule update -q --init"):
        settings = ["-c", "user.name=Kim", "-c", "user.email=kim@example.com", "-c", "protocol.file.allow=always"]
        subprocess.run(["git", *settings, *arguments.split()], cwd=places["shop"], env=home.env, check=True)
    (office := home.path / "Bu\u0308ro").mkdir()
    choose(exclude=["github.com/acme", "~/B\u00fcro"])
    for session, folder in {"lib": home.path / "work/second/lib", "office": office, "blog": places["blog"]}.items():
        work_in(home, session, str(folder))
    cli("flush")
    assert sessions_at(sink) == {"blog"}


@pytest.mark.parametrize("folder", [r"C:\Users\kim\blog", "-own/blog"])
def test_another_system_s_folder_is_not_taken_for_the_one_where_it_is_imported(home, sink, cli, choose, folder):
    choose(include=[str(home.project)])
    sessions = {"theirs": folder, "ours": str(home.project)}
    for session, cwd in sessions.items():
        append(home.path / f"history/{session}.jsonl", [x | {"sessionId": session, "cwd": cwd} for x in turn(session)])
    cli("import", "--export", str(home.path / "history"))
    assert [session["id"] for session in home.json("sessions")] == ["ours"]
    assert sessions_at(sink) == {"ours"}


def test_it_holds_for_every_way_out_and_for_what_was_waiting(home, sink, cli, choose, places, monkeypatch):
    choose()
    sink.default = Answer(503)
    work_in(home, "waiting", places["blog"])
    cli("flush", code=1)
    sink.default = OK
    choose(exclude=["github.com/kim"])
    for session in ("shop", "blog"):
        work_in(home, session, places[session])
    assert flush_within(home.root, 60)

    history = home.path / "history"
    for session, folder in {"old-shop": places["shop"], "old-blog": places["blog"], "gone": "/no/more"}.items():
        append(history / f"{session}.jsonl", [line | {"sessionId": session, "cwd": folder} for line in turn(1)])
    cli("import", str(history), "--export")
    cli("record", "--kind", "finding", "--claim", "hush there", "--workspace", places["blog"])
    monkeypatch.chdir(places["posts"])
    cli("record", "--kind", "finding", "--claim", "hush here", "--workspace", "named")
    assert "stay here: export.exclude has github.com/kim" in cli("doctor", code=None).stdout
    cli("flush", "--since", "2020-01-01")
    assert sessions_at(sink) == {"shop", "old-shop"}
    assert b"hush" not in sink.raw

    choose()
    cli("flush", "--since", "2020-01-01")
    assert {"blog", "old-blog", "gone"} < sessions_at(sink)


def test_the_worker_obeys_it(home, sink, choose, places):
    choose(include=["github.com/acme"])
    for session in ("blog", "scratch"):
        work_in(home, session, places[session])
    for payload in (prompt(), stop()):
        home.hook(payload | {"session_id": "shop", "cwd": places["shop"]})
    sink.wait_for(lambda: sink.logs() and sink.spans())
    assert sessions_at(sink) == {"shop"}


def test_a_session_stays_here_from_when_it_enters_another_repository(home, sink, cli, choose, places):
    choose(include=["github.com/acme"])
    calls = [bash("ls", name, cwd=places[name]) for name in ("lib", "scratch", "blog", "shop")]
    home.drop(prompt(cwd=places["shop"]), *(payload for call in calls for payload in call), stop(cwd=places["shop"]))
    cli("flush")
    for records in (sink.logs(), sink.spans()):
        assert {record["attributes"].get("gen_ai.tool.call.id") for record in records} == {None, "lib", "scratch"}


def test_a_preview_looks_past_what_stays(home, cli, choose, places):
    choose(exclude=["kim"])
    for session in ("shop", "blog"):
        lines = [line | {"sessionId": session, "cwd": places[session]} for line in turn(1)]
        cli("import", str(append(home.path / f"{session}.jsonl", lines)))
    assert "session.id = shop" in cli("preview", "--since", "2020-01-01", "--limit", "2").stdout


@pytest.mark.parametrize(("rule", "leaves"), [("exclude", True), ("include", False)])
def test_a_journal_of_the_first_release_is_judged_by_what_it_kept(home, sink, cli, choose, rule, leaves):
    restore(home, HERE / "format-1.db.gz")
    choose(**{rule: ["~/elsewhere"]})
    cli("flush", "--since", "2020-01-01")
    assert bool(sessions_at(sink) - {None}) == leaves


def test_no_path_is_kept_for_it(home, choose, places):
    choose()
    work_in(home, "s1", places["posts"])
    assert home.events()
    assert b"posts" not in home.bytes_at_rest()


@pytest.mark.parametrize("pattern", ["", "./blog", "$HOME/blog", "~kim", "my blog", "~/client-*", 7])
def test_an_item_that_could_never_match_is_an_error(cli, choose, pattern):
    choose(exclude=[pattern])
    assert "'export.exclude' " in cli("flush", code=1).output


@pytest.mark.parametrize(
    ("item", "told"),
    [
        ("own", "which names remotes"),
        ("~/onw", "no such folder"),
        ("~/own, ~/work", "no such folder"),
        ("https://github.com/kim/blog/tree/main", "is a page of a repository"),
    ],
)
def test_doctor_tells_of_an_exclusion_that_keeps_nothing_home(home, choose, places, item, told):
    choose(exclude=[item])
    done = home.run("doctor", cwd=places["blog"], code=None)
    assert told in " ".join((done.stdout + done.stderr).split())


def test_an_exclusion_under_the_wrong_heading_stops_sending(home, sink):
    with home.no_worker():
        home.configure(f'[export]\nendpoint = "{sink.url}"\n[export.attributes]\nexclude = ["~/own"]')
        work_in(home, "own", str(home.project))
        assert "belongs under [export]" in home.run("flush", code=1).stderr
    assert sink.logs() == []
