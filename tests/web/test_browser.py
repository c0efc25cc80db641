"""Whole games in Debian's chromium, against a real `trefliki serve`."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from trefliki import Record
from trefliki.view.geometry import pawn_cells
from trefliki.view.scenery import BOARD_CELLS

CHROMIUM = shutil.which("chromium")
PHONE = {"width": 375, "height": 667}
MARKUP = "<img src=x onerror=alert(1)>"

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("TREFLIKI_REQUIRE_BROWSER"),
    reason="THE BROWSER TESTS WERE SKIPPED: they need chromium on PATH (apt install chromium).",
)
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "trefliki", "serve", "--port", "0", "--seed", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "TREFLIKI_REQUIRE_BROWSER is set, but there is no chromium on PATH."
    # The rule keeps the browser's own background services off the network.
    offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=offline)


@pytest.fixture
def page(browser, address):
    """The page at its instant pace. It must raise no error and ask no other server for anything."""
    page, errors, asked = browser.new_page(), [], []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    page.evaluate("import('/static/memory.js').then((memory) => memory.remember('pace', '0'))")
    yield page
    page.close()
    assert errors == []
    assert all(url.startswith(address) for url in asked)


def sit_down(page, *seats, pawns):
    for corner, seat in enumerate(seats):
        page.select_option(f"#seat-{corner}", seat)
    page.click("summary")
    page.select_option("select[name=pawns]", str(pawns))
    page.click("#start")


def next_task(page):
    """Waits for the person's turn or the end, and returns `throw`, `moves` or `analyse`."""
    ready = "#throw:enabled:visible, #moves:has(button), #analyse:visible"
    return page.wait_for_selector(ready).get_attribute("id")


def saved_record(page, tmp_path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "game.json")
    return Record.load(tmp_path / "game.json")


def drawn_cells(page, character):
    """Where a character's pawns are on the screen, in cells of the board."""
    board = page.locator(".board").bounding_box()
    boxes = [pawn.bounding_box() for pawn in page.locator(f"[data-character={character}]").all()]

    def cell(box, start, size):
        middle = (box[start] + box[size] / 2 - board[start]) / board[size]
        return round((middle - 0.5) * BOARD_CELLS) + 5

    return sorted((cell(box, "x", "width"), cell(box, "y", "height")) for box in boxes)


def test_whole_game_by_mouse_and_its_analysis(page, tmp_path):
    page.fill("#name-0", MARKUP)
    sit_down(page, "person", "nobody", "agent:perfect", "nobody", pawns=2)
    hinted = False
    while (task := next_task(page)) != "analyse":
        if task == "moves" and not hinted:
            page.click("#hint")
            expect(page.locator("#moves .best").first).to_contain_text("%")
            hinted = True
        page.locator("#throw" if task == "throw" else ".offer").first.click(force=True)
    record = saved_record(page, tmp_path)
    assert record.names == (MARKUP, "perfect")
    expect(page.locator("#status")).to_contain_text(record.rules.characters[record.winner])
    expect(page.locator("#players")).to_contain_text(MARKUP)
    page.click("#analyse")
    expect(page.locator("#verdict")).to_contain_text(MARKUP)
    expect(page.locator("#moment")).to_have_value(str(len(record.throws)))


def test_whole_game_by_keyboard_on_a_phone_in_polish_with_a_reload(page, tmp_path):
    page.set_viewport_size(PHONE)
    page.click("#language")
    sit_down(page, "nobody", "person", "nobody", "agent:greedy", pawns=1)
    presses = 0
    while next_task(page) != "analyse":
        if (presses := presses + 1) == 6:
            before = page.inner_text("#panel")
            page.reload()
            expect(page.locator("#panel")).to_have_text(before, use_inner_text=True)
            assert page.locator("#throw").bounding_box()["y"] < PHONE["height"]
        page.keyboard.press("Enter")
    assert presses > 6
    assert page.get_attribute("html", "lang") == "pl"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert saved_record(page, tmp_path).rules.characters == ("Treflinka", "Rudolf")


def test_watched_game_pauses_steps_and_puts_all_four_corners_on_their_squares(page, tmp_path):
    sit_down(page, "agent:expert", "agent:ppo", "agent:heuristic", "agent:random", pawns=4)
    page.wait_for_function(
        "() => document.getElementById('panel').dataset.step > 60 || "
        "document.querySelectorAll('#log li').length >= 30"
    )
    page.click("#pause")
    step = int(page.wait_for_selector("#panel:not([data-step=''])").get_attribute("data-step"))
    page.click("#step")
    expect(page.locator("#panel")).to_have_attribute("data-step", str(step + 1))
    page.click("#pause")
    assert next_task(page) == "analyse"
    page.emulate_media(reduced_motion="reduce")
    game = saved_record(page, tmp_path).game()
    for character, cells in zip(game.rules.characters, pawn_cells(game), strict=True):
        assert drawn_cells(page, character) == sorted(cells)


def test_uploaded_record_is_analysed_or_refused_with_the_place(page, positions, tmp_path):
    *_, game = positions(None)
    Record.of(game).save(tmp_path / "whole.json")
    (tmp_path / "half.json").write_bytes((tmp_path / "whole.json").read_bytes()[:900])
    page.set_input_files("#upload", tmp_path / "half.json")
    expect(page.locator("#notice")).to_contain_text(re.compile(r"line \d+.*cut short"))
    page.set_input_files("#upload", tmp_path / "whole.json")
    page.locator("#mistakes button").first.click()
    expect(page.locator("#caption")).to_contain_text("Better")


def test_both_languages_have_every_word(page):
    english, polish = page.evaluate(
        """Promise.all(['english', 'polish'].map(async (name) =>
            Object.keys(Object.values(await import(`/static/${name}.js`))[0]).sort()))"""
    )
    assert english == polish
    assert "ruleList" in english
