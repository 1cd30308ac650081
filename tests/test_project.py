"""What holds for the tree as a whole."""

import ast
import re

import pytest

from scripts.generate import generated_files, output_of
from tests.rig.home import CHECKOUT

# A module imports only from its own part and from earlier rows, and of its own row only what is to its left.
LAYERS = [
    "__init__ errors hook root otlp",
    "schema",
    "privacy config",
    "journal analysis",
    "harnesses export gateway caller floors worker",
    "api setup report demo",
    "cli __main__",
]
ORDER = " ".join(LAYERS).split()
PAGES = [
    *CHECKOUT.glob("*.md"),
    *(p for top in ("docs", "adapters", "collector") for p in (CHECKOUT / top).rglob("*.md")),
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("otel_journal."))


def test_imports_point_one_way():
    package = CHECKOUT / "otel_journal"
    # The package's front door and the hook's slow path load what is behind them only when asked.
    allowed = {("__init__", "api"), ("__init__", "errors"), ("hook", "floors")}
    wrong = {
        (str(path.relative_to(package)), part)
        for path in package.rglob("*.py")
        for own in [path.relative_to(package).parts[0].removesuffix(".py")]
        for part in imported_parts(path)
        if part in ORDER and ORDER.index(part) > ORDER.index(own) and (own, part) not in allowed
    }
    assert wrong == set()


def test_generated_files_are_current():
    stale = [name for name, text in generated_files().items() if (CHECKOUT / name).read_text() != text]
    assert stale == [], "run `make generate`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("command", [[], ["record"], ["policy", "apply"]])
def test_the_help_verb_is_the_help_flag(command):
    assert output_of("help", *command) == output_of(*command, "--help")
