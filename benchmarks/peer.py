"""Our hook against that of opentelemetry-hooks, on the same PostToolUse payloads in a turn that is under way.

The peer gets a Python 3.12 environment under build/ and its shipped settings, but for the endpoint and protocol.
Both run in a throwaway home and a network namespace with only loopback, and must deliver to our sink.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from measure import CHECKOUT, QUICK, as_hook, installed_hook, medians, throwaway_home

from tests.rig import offline
from tests.rig.home import Home, prompt, stop, wait_for
from tests.rig.sink import Sink

REQUIREMENT = "opentelemetry-hooks==0.15.0"
PEER = CHECKOUT / "build/peer"
ROUNDS = 5 if QUICK else 30


def works(*command: str | Path) -> bool:
    return shutil.which(command[0]) is not None and subprocess.run(command, capture_output=True).returncode == 0


def prepare() -> None:
    if (PEER / "bin/otel-hook").exists():
        return
    candidates = ["python3.12", *Path.home().glob(".pyenv/versions/3.12*/bin/python3.12")]
    python = next((python for python in candidates if works(python, "-c", "import ensurepip")), None)
    if python is None:
        skip("it needs python3.12")
    subprocess.run([python, "-m", "venv", "--clear", PEER], check=True)
    subprocess.run([PEER / "bin/pip", "install", "--quiet", REQUIREMENT], check=True)


def skip(reason: str) -> None:
    print(f"opentelemetry-hooks / our hook: skipped, since {reason}")
    sys.exit()


def peer_hook(home: Home, url: str) -> str:
    settings = json.loads((PEER / "share/opentelemetry-hooks/otel_config.example.json").read_text())
    settings |= {"OTEL_EXPORTER_OTLP_ENDPOINT": f"{url}/v1/traces", "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf"}
    file = home.path / ".local/share/opentelemetry-hooks/otel_config.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(settings))
    return f"{shlex.quote(str(PEER / 'bin/otel-hook'))} --claude 2>/dev/null"


def measure() -> None:
    with throwaway_home() as home, Sink() as our_sink, Sink() as peer_sink:
        ours, peers = installed_hook(home, our_sink.url), peer_hook(home, peer_sink.url)

        def tell_both(payload: dict[str, str]) -> None:
            text = json.dumps(payload | {"session_id": "s1", "cwd": str(home.project)}).encode()
            for line in (ours, peers):
                subprocess.run(line, shell=True, input=text, cwd=home.project, env=home.env, stdout=-1, check=True)

        tell_both({"hook_event_name": "SessionStart", "source": "startup"})
        tell_both(prompt())
        wait_for(home.worker_pid)
        in_python = as_hook(home, ours, "s2", {"AGENT_JOURNAL_WORKSPACE": "shop"})
        peer, usual, python = medians(ROUNDS, as_hook(home, peers), as_hook(home, ours), in_python)
        tell_both(stop())
        wait_for(lambda: len(our_sink.spans()) > ROUNDS and len(peer_sink.spans()) > ROUNDS)
    print(f"opentelemetry-hooks / our hook: {peer.against(usual)}, {peer} and {usual} (target at least 20x)")
    print(f"opentelemetry-hooks / our hook in Python: {peer.against(python)}, {python}")


if __name__ == "__main__":
    if "--inside" in sys.argv:
        offline._interface(offline._SET_FLAGS, "lo", offline._interface(offline._GET_FLAGS, "lo") | offline._UP)
        measure()
    else:
        unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        if not works(*unshare, "true"):
            skip("network namespaces are not available")
        prepare()
        sys.exit(subprocess.run([*unshare, sys.executable, *sys.argv, "--inside"], env={"PATH": os.defpath}).returncode)
