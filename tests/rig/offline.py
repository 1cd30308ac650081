"""Run a whole test in a network namespace that has loopback and nothing else.

    @offline("claude")
    def test_a_session_reaches_the_backend(tmp_path): ...

The decorator installs the named tools, then runs that one test again in a child pytest under `unshare`,
so its servers, the CLI and the hook's detached worker share one loopback. The child has its own process
namespace too: whatever the test leaves running ends with it.

Fixtures are set up on both sides, first outside. One that downloads or builds something does so there,
and must find its work done the second time.
"""

import fcntl
import functools
import inspect
import os
import socket
import struct
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.rig.tools import REPOSITORY, need, tool, unavailable

_NAMESPACE_VARIABLE = "RIG_NETWORK_NAMESPACE"
_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 0x1  # SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP
_INTERFACE_REQUEST = struct.Struct("16sH22x")


def offline(*tools):
    """Decorate a test, as `@offline` or `@offline("codex", "jaeger")`."""
    if tools and callable(tools[0]):
        return offline()(tools[0])

    def decorate(test):
        if is_offline():
            return test

        @functools.wraps(test)
        def outside(*_, request, **__):
            for name in tools:
                tool(name)
            _run_inside(request)

        signature = inspect.signature(test)
        parameters = dict(signature.parameters)
        parameters.setdefault("request", inspect.Parameter("request", inspect.Parameter.KEYWORD_ONLY))
        outside.__signature__ = signature.replace(parameters=parameters.values())
        return outside

    return decorate


def is_offline():
    # Loopback alone proves nothing: a machine may have a proxy there. The namespace must be one of ours.
    return (
        _NAMESPACE_VARIABLE in os.environ
        and os.environ[_NAMESPACE_VARIABLE] == os.readlink("/proc/self/ns/net")
        and [name for _, name in socket.if_nameindex() if _interface(_GET_FLAGS, name) & _UP] == ["lo"]
    )


def _run_inside(request):
    __tracebackhide__ = True
    unshare = [need("unshare"), "--net", "--pid", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    probe = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if probe.returncode != 0:
        unavailable(f"network namespaces are not available: {probe.stderr.strip()}")

    scratch = request.getfixturevalue("tmp_path_factory").mktemp("offline")
    report = scratch / "report.xml"
    test = f"{request.path}::{request.node.nodeid.partition('::')[2]}"
    reaper = ["sh", "-c", '"$@"; exit $?', "sh"]  # process 1 must collect detached workers
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={scratch / 'tmp'}", f"--junitxml={report}"]
    child = subprocess.run(
        [*unshare, *reaper, sys.executable, "-m", __name__, test, *options],
        cwd=REPOSITORY,
        env={
            name: value
            for name, value in os.environ.items()
            if not name.startswith("PYTEST_") and not name.lower().endswith("_proxy")
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if child.returncode != 0:
        pytest.fail(child.stdout, pytrace=False)
    skipped = ElementTree.parse(report).find(".//skipped")
    if skipped is not None:
        (pytest.xfail if skipped.get("type") == "pytest.xfail" else pytest.skip)(skipped.get("message"))


def _interface(operation, name, flags=0):
    with socket.socket() as handle:
        answer = fcntl.ioctl(handle, operation, _INTERFACE_REQUEST.pack(name.encode(), flags))
    return _INTERFACE_REQUEST.unpack(answer)[1]


if __name__ == "__main__":
    _interface(_SET_FLAGS, "lo", _interface(_GET_FLAGS, "lo") | _UP)
    os.environ[_NAMESPACE_VARIABLE] = os.readlink("/proc/self/ns/net")
    sys.exit(pytest.main(sys.argv[1:]))
