"""Headless Chromium with a new profile."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def chromium(program, home):
    with sync_playwright() as playwright:
        environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
        browser = playwright.chromium.launch(executable_path=program, env=environment, args=["--disable-quic"])
        try:
            yield browser
        finally:
            browser.close()
