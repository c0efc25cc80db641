"""Debian's chromium, and a real `trefliki serve` for it to talk to."""

import functools
import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
SCREENS = {
    "desktop-en": {"viewport": {"width": 1280, "height": 800}, "locale": "en"},
    "phone-pl": {"viewport": {"width": 320, "height": 568}, "locale": "pl", "has_touch": True},
    "desktop-pl": {"viewport": {"width": 1280, "height": 800}, "locale": "pl"},
    "phone-en": {"viewport": {"width": 375, "height": 667}, "locale": "en", "has_touch": True},
    "phone-on-its-side": {"viewport": {"width": 844, "height": 390}, "locale": "en"},
    "phone-upright": {"viewport": {"width": 360, "height": 640}, "locale": "pl"},
    # A tab cannot get its own clock back.
    "with-a-false-clock": {"viewport": {"width": 1280, "height": 800}, "locale": "en"},
}
MOODY = """
import pathlib, sys, time

def act(seen):
    while pathlib.Path("think").exists():
        time.sleep(0.02)
    if pathlib.Path("quit").exists():
        sys.exit()
    return seen["action_mask"].argmax()
"""
expect.set_options(timeout=60_000)


class Server:
    """It seats `moody:act`, which thinks or quits for as long as a file of that name exists."""

    def __init__(self, folder):
        self.folder = folder
        self.port = 0
        (folder / "moody.py").write_text(MOODY)

    def start(self):
        command = [sys.executable, "-m", "trefliki", "serve", f"--port={self.port}", "--seed=1"]
        self.process = subprocess.Popen(
            [*command, "--agent=moody:act"], stdout=subprocess.PIPE, text=True, cwd=self.folder
        )
        found = re.search(r"http://127\.0\.0\.1:(\d+)/", self.process.stdout.readline())
        self.address = found[0]
        self.port = found[1]

    def stop(self):
        with self.process:
            self.process.kill()

    def recover(self):
        """From whatever a failed test has left."""
        for mood in ("think", "quit"):
            (self.folder / mood).unlink(missing_ok=True)
        if self.process.poll() is not None:
            self.start()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and not os.environ.get("TREFLIKI_REQUIRE_BROWSER"):
        pytest.skip("THE BROWSER TESTS WERE SKIPPED: they need chromium (apt install chromium).")
    assert CHROMIUM, "TREFLIKI_REQUIRE_BROWSER is set, but there is no chromium on PATH."
    # The rule keeps the browser's own background services off the network.
    offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=offline)


@pytest.fixture(scope="module")
def tab_for(browser):
    """Each screen has one tab for all its tests, since a new one costs more than most of them."""

    @functools.cache
    def tab(screen):
        context = browser.new_context(reduced_motion="reduce", **SCREENS[screen])
        context.set_default_timeout(60_000)
        return context.new_page()

    return tab


@pytest.fixture(params=list(SCREENS)[:2])
def page(request, tab_for, server):
    """The page at its instant pace. It must raise no error and ask no other server for anything."""
    errors = []
    asked = []
    listeners = {
        "pageerror": lambda error: errors.append(error),
        "request": lambda request: asked.append(request.url.removeprefix("blob:")),
    }
    page = tab_for(request.param)
    for event, listener in listeners.items():
        page.on(event, listener)
    page.goto(server.address)
    page.evaluate("import('/static/memory.js').then((memory) => memory.remember('pace', '0'))")
    page.wait_for_selector("#start")
    yield page

    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    server.recover()
    make_as_new(page, SCREENS[request.param])
    assert (errors, overflow) == ([], 0)
    assert all(url.startswith(server.address) for url in asked)


def make_as_new(page, screen):
    for other in page.context.pages:
        if other != page:
            other.close()
    page.unroute_all()
    page.emulate_media(reduced_motion="reduce")
    page.set_viewport_size(screen["viewport"])
    # Only as the next test loads the page, for until then this one may still write.
    page.evaluate("addEventListener('pagehide', () => localStorage.clear())")


@pytest.fixture
def word(page):
    """What the page says now for a key of its dictionary, such as `reasons.offline`."""

    def said(key, *arguments):
        return page.evaluate(
            """async ([key, given]) => {
                const { words } = await import("/static/words.js");
                const found = key.split(".").reduce((part, name) => part[name], words);
                return typeof found === "function" ? found(...given) : found;
            }""",
            [key, arguments],
        )

    return said
