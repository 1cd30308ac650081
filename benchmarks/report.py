"""How a session's page scales from 500 calls to 5,000: writing it, opening it in Chromium, and using it.

All are CPU time: the command's, and that of the page's main thread.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from measure import children_cpu

from tests.report.browser import chromium
from tests.report.sample import long_story
from tests.rig.home import Home

SIZES = (500, 5000)
ROUNDS = 3
KEY_PRESSES = 20
TARGETS = {"write": 10, "open": 10, "key press": 2}
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write(home: Home) -> float:
    return children_cpu(lambda: home.run("report", "--out", home.path / "report.html"))


def use(browser, home: Home) -> tuple[float, float]:
    with browser.new_page() as page:
        page.set_default_timeout(0)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_seconds() -> float:
            page.evaluate(PAINTED)
            return next(
                m["value"] for m in tools.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"
            )

        page.goto((home.path / "report.html").as_uri())
        opening = busy_seconds()
        for _ in range(KEY_PRESSES):
            page.keyboard.press("j")
            total = busy_seconds()
        return opening, (total - opening) / KEY_PRESSES


def main() -> None:
    program = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    with tempfile.TemporaryDirectory() as folder, chromium(program, folder) as browser:
        homes = [long_story(Home(Path(folder) / str(size)), size).home for size in SIZES]
        rounds = [[(write(home), *use(browser, home)) for home in homes] for _ in range(ROUNDS)]
    for column, (name, target) in enumerate(TARGETS.items()):
        small, large = (median(times[size][column] for times in rounds) for size in (0, 1))
        print(f"report, {name}: {large / small:.1f}x for 10x the calls (target {target}x or less; {large:.3f} s)")


if __name__ == "__main__":
    main()
