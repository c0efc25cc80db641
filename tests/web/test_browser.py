"""The page as people use it, at desktop and phone sizes and in both languages."""

import itertools
import json
import re
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

import trefliki
from trefliki import Game, Record, Rules, State, load_agent
from trefliki.arena import analyse
from trefliki.game.history import Throw
from trefliki.game.record import bytes_of
from trefliki.rules.options import HOUSE_RULES
from trefliki.view.geometry import CENTRE, PATHS, YARDS, pawn_cells
from trefliki.view.scenery import BOARD_CELLS

KEPT_BY_0_2 = Path(__file__).parents[1] / "promises/samples/browser-games-0.2.json"
CUT_TEXT = Path(__file__).with_name("cut_text.js").read_text("utf-8")
SIZES = [(320, 568), (375, 667), (480, 320), (568, 320), (667, 375), (600, 560), (1280, 800)]
LONG_NAME = "Anna Maria Magdalena Wesołowska-Kowalska"
MARKUP = "<img src=x onerror=alert(1)>"
MAMA = "Mama \U0001f469\u200d\U0001f467"
EVERY_SCREEN = ["desktop-en", "phone-pl", "desktop-pl", "phone-en"]
once = pytest.mark.parametrize("page", ["phone-pl"], indirect=True)
on_a_desktop = pytest.mark.parametrize("page", ["desktop-en"], indirect=True)


def sit_down(page, *seats, pawns, house_rules=()):
    page.select_option("select[name=pawns]", str(pawns))
    for corner, seat in sorted(enumerate(seats), key=lambda seat: "perfect" in seat[1]):
        page.select_option(f"#seat-{corner}", seat)
    page.click("summary")
    for name in house_rules:
        page.check(f"[name={name}]")
    page.click("#start")


def play_until(page, wanted):
    while (task := next_task(page)) != wanted:
        assert task != "analyse"
        page.keyboard.press("Enter")


def upload(page, path):
    page.set_input_files("#upload", path)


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


def kept_games(page):
    return page.evaluate("JSON.parse(localStorage['trefliki.games'])")


def shown_step(page):
    next_task(page)
    return int(page.get_attribute("#panel", "data-step"))


def press_on(page, steps):
    for _ in range(steps):
        next_task(page)
        page.keyboard.press("Enter")
    next_task(page)


def record_file(game, names=None):
    content = bytes_of(Record.of(game, names))
    return {"name": "a.json", "mimeType": "application/json", "buffer": content}


def keep_games(page, games):
    page.evaluate("(games) => (localStorage['trefliki.games'] = JSON.stringify(games))", games)


def hand_over(page, game, seats=({"name": "Ola"}, {"name": "Jan"}), game_id=None):
    """Gives the server a game, as another device would, and returns its id."""
    asked = {"record": bytes_of(Record.of(game)).decode(), "seats": list(seats), "id": game_id}
    return page.request.post(urljoin(page.url, "/api/resume"), data=asked).json()["id"]


def visit(page, address):
    """Goes to another of the page's addresses, and waits until its view is open."""
    page.evaluate(
        """(address) => new Promise((done) => {
            const panel = document.getElementById("panel");
            new MutationObserver(done).observe(panel, { childList: true });
            location.hash = address;
        }).then(() => null)""",
        address,
    )


def open_game(page, game, **table):
    game_id = hand_over(page, game, **table)
    visit(page, f"game={game_id}")
    return game_id


def kept_copy(game, game_id, agents=(None, None)):
    """A game as a browser keeps it."""
    record = Record.of(game)
    return {
        "id": game_id,
        "record": bytes_of(record).decode(),
        "names": record.names,
        "agents": agents,
        "rules": asdict(game.rules),
        "throws": len(record.throws),
        "winner": game.winner,
    }


def tap(page, cell):
    """Touches a point of the board with a fingertip that is wider than a square."""
    board = page.locator(".board").bounding_box()
    size = board["width"] / BOARD_CELLS
    finger = {
        "x": board["x"] + board["width"] / 2 + (cell[0] - CENTRE[0]) * size,
        "y": board["y"] + board["height"] / 2 + (cell[1] - CENTRE[1]) * size,
        "radiusX": 16,
        "radiusY": 16,
    }
    screen = page.context.new_cdp_session(page)
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def switch_language(page):
    page.locator("#language").dispatch_event("click")


def expect_in_view(page, selector):
    """It is whole on the screen, and nothing covers it."""
    expect(page.locator(selector).first).to_be_in_viewport(ratio=0.99)
    page.wait_for_function(
        """(selector) => {
            const one = document.querySelector(selector);
            const { x, y, width, height } = one.getBoundingClientRect();
            return one.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }""",
        arg=selector,
    )


@once
def test_whole_game_by_mouse_its_analysis_and_a_rematch(page, word, tmp_path):
    page.fill("#name-0", MARKUP)
    sit_down(page, "person", "nobody", "agent:perfect", "nobody", pawns=1)
    play_until(page, "moves")
    page.click("#hint")
    expect(page.locator("#moves .best").first).to_contain_text("%")
    expect(page.locator("#aside")).to_have_text(word("exact"))
    while (task := next_task(page)) != "analyse":
        page.locator("#throw" if task == "throw" else ".offer").first.click(force=True)
    record = saved_record(page, tmp_path)
    assert record.names == (MARKUP, "perfect")
    expect(page.locator("#status")).to_have_text(word("wins", record.names[record.winner]))
    page.click("#analyse")
    expect(page.locator("#verdict")).to_contain_text(MARKUP)
    expect(page.locator("#moment")).to_have_value(str(len(record.throws)))
    page.click("#back")
    page.click("#rematch")
    expect(page.locator("#rematch")).to_be_hidden()
    assert next_task(page) == "throw"
    again = saved_record(page, tmp_path)
    assert (again.names, again.rules, again.winner) == (record.names, record.rules, None)


@on_a_desktop
def test_keyboard_plays_wherever_the_focus_is_and_stops_at_the_winner(page, tmp_path):
    rules = Rules(pawns=1, characters=["Treflinka", "Rudolf"])
    half_way = Game(rules, pawns=[[21], [-1]], first=0, dice=[1])
    open_game(page, half_way, seats=[{}, {"agent": "greedy"}])
    detours = [
        lambda: (
            page.click("#open-rules"),
            page.keyboard.press("Escape"),
            page.wait_for_function("() => document.activeElement.closest('#actions')"),
        ),
        lambda: page.click("#language"),
        lambda: page.click(".board", position={"x": 5, "y": 5}),
        lambda: page.focus("#pace"),
        lambda: saved_record(page, tmp_path),
        page.reload,
    ]
    while next_task(page) != "analyse":
        step = page.get_attribute("#panel", "data-step")
        if detours:
            detours.pop()()
            next_task(page)
        page.keyboard.press("Enter")
        expect(page.locator("#panel")).not_to_have_attribute("data-step", step)
    page.keyboard.press("Enter")
    assert (detours, "#game=" in page.url) == ([], True)
    expect(page.locator("#rematch")).to_be_visible()


@once
def test_watched_game_pauses_steps_and_puts_all_four_corners_on_their_squares(page, tmp_path):
    start = Game(Rules(4, pawns=1), pawns=[[28], [27], [26], [25]], first=0, dice=[1])
    page.evaluate("localStorage['trefliki.pace'] = '1'")
    page.emulate_media(reduced_motion="no-preference")
    upload(page, record_file(start, ["master", "ppo", "heuristic", "random"]))
    page.click("#play-on")
    page.click("#start")
    page.locator("#pause").dispatch_event("click")
    page.select_option("#pace", "0")
    step = int(page.wait_for_selector("#panel:not([data-step=''])").get_attribute("data-step"))
    page.click("#step")
    expect(page.locator("#panel")).to_have_attribute("data-step", str(step + 1))
    expect(page.locator("#in-force")).to_contain_text("master, ppo")  # Trained for four pawns.
    page.click("#pause")
    assert next_task(page) == "analyse"
    page.emulate_media(reduced_motion="reduce")
    game = saved_record(page, tmp_path).game()
    for character, cells in zip(game.rules.characters, pawn_cells(game), strict=True):
        assert drawn_cells(page, character) == sorted(cells)


def test_set_up_is_remembered_and_its_rules_are_shown(page, word):
    expect(page.locator("#seat-1 [value='agent:perfect']")).to_be_disabled()
    page.click("summary")
    page.check("[name=tries]")
    page.select_option("[name=preset]", "maedn")
    expect(page.locator("#switched-off")).to_contain_text(word("options.tries"))
    page.select_option("[name=preset]", "trefliki")
    page.click("summary")
    page.fill("#name-0", MAMA)
    sit_down(
        page, "person", "person", "nobody", "nobody", pawns=3, house_rules=["tries", "move_in_home"]
    )
    expect(page.locator("#aside")).to_have_text(word("tryOf", 1, 3))
    while page.inner_text("#aside") != word("tryOf", 2, 3):
        page.keyboard.press("Enter")
        next_task(page)
    expect(page.locator("#players")).to_contain_text(MAMA)
    expect(page.locator("#in-force")).to_contain_text(word("options.move_in_home"))
    page.click("#open-rules")
    assert page.locator("#rules li").all_inner_texts()[:7] == word("ruleList", 3, True)
    expect(page.locator("#rules .house")).to_have_count(2)
    page.keyboard.press("Escape")
    page.click("#new-game")
    page.click("#leave")
    expect(page.locator("#name-0")).to_have_value(MAMA)
    expect(page.locator("[name=tries]")).to_be_checked()
    page.click("#unfinished a")
    expect(page.locator("#aside")).to_have_text(word("tryOf", 2, 3))


@once
def test_game_outlives_its_server_and_saves_without_it(page, word, server, tmp_path):
    sit_down(page, "person", "nobody", "agent:moody:act", "nobody", pawns=4)
    play_until(page, "moves")
    server.stop()
    before = saved_record(page, tmp_path)
    assert min(len(before.throws), 30) == page.locator("#log li").count()
    page.keyboard.press("1")
    for _ in "ab":
        expect(page.locator("#notice-text")).to_have_text(word("reasons.offline"))
        switch_language(page)
    server.start()
    expect(page.locator("#notice")).to_be_hidden()
    play_until(page, "throw")
    after = saved_record(page, tmp_path)
    assert after.throws[: len(before.throws) + 1][:-1] == before.throws
    assert after.throws[len(before.throws)].die == before.game().die


@pytest.mark.parametrize("page", ["with-a-false-clock"], indirect=True)
def test_slow_or_failing_agent_is_shown_and_holds_up_only_its_own_game(
    page, word, server, tmp_path
):
    game = Game(Rules(2), pawns=[[-1] * 4, [20, 10, -1, -1]], first=1, dice=[1])
    Record.of(game, ["Ola", "moody:act"]).save(tmp_path / "open.json")
    (server.folder / "think").touch()
    upload(page, tmp_path / "open.json")
    expect(page.locator("#in-force")).to_contain_text(word("unfinished"))
    page.click("#play-on")
    expect(page.locator("#seat-2")).to_have_value("agent:moody:act")
    page.click("#start")
    expect(page.locator("#notice-text")).to_contain_text("moody:act")
    other = page.context.new_page()
    other.goto(server.address)
    sit_down(other, "person", "agent:greedy", "nobody", "nobody", pawns=1)
    play_until(other, "moves")
    other.close()
    page.clock.install()
    page.reload()
    expect(page.locator("#notice-text")).to_contain_text("moody:act")
    page.clock.fast_forward(10_000)
    expect(page.locator("#reseat")).to_be_visible()
    (server.folder / "think").rename(server.folder / "quit")
    failed = word("reasons.agentRaised", {"agent": "moody:act", "exception": "SystemExit"})
    expect(page.locator("#notice-text")).to_have_text(failed)
    (server.folder / "quit").unlink()
    page.click("#again")
    assert next_task(page) == "throw"
    assert saved_record(page, tmp_path).throws[0][:3] == (1, 1, 0)


@pytest.mark.parametrize("page", EVERY_SCREEN, indirect=True)
def test_nothing_overlaps_or_moves_and_any_pawn_takes_a_tap(page, tmp_path):
    game = Game(Rules(2), pawns=[[12, 11, -1, -1], [38, 37, -1, -1]], first=0, dice=[6])
    Record.of(game, [LONG_NAME, "Jan"]).save(tmp_path / "a.json")
    upload(page, tmp_path / "a.json")
    page.click("#play-on")
    page.click("#start")
    play_until(page, "moves")
    save = page.locator("#save").bounding_box()
    page.click("#hint")
    page.wait_for_selector("#moves .best")
    controls = page.locator("nav :is(a, button), .board, #turn, #moves button, #hint, #save, #pace")
    boxes = [one.bounding_box() for one in controls.all()]
    for one, other in itertools.combinations(boxes, 2):
        assert any(
            a[start] + a[size] <= b[start] + 0.5
            for start, size in (("x", "width"), ("y", "height"))
            for a, b in ((one, other), (other, one))
        )
    assert all(44 <= box["height"] <= page.viewport_size["height"] - box["y"] for box in boxes)
    assert controls.evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)")
    last = page.locator(".offer").last.bounding_box()  # The second pawn in the yard.
    page.mouse.click(last["x"] + last["width"] / 2 + 20, last["y"] + last["height"] / 2)
    assert next_task(page) == "throw"
    assert page.locator("#save").bounding_box() == save
    page.dblclick("#throw", delay=60)
    assert next_task(page) == "moves"
    assert saved_record(page, tmp_path).throws == (Throw(0, 6, 2, -1, 0),)


def test_analysis_lists_each_players_mistakes_and_can_be_saved(page, word, positions, tmp_path):
    *_, game = positions(Rules(3))
    Record.of(game, ["runs/sweep/setting-1-seed-0", "runs/sweep/setting-1-seed-1", "Ola"]).save(
        tmp_path / "a.json"
    )
    analysis = analyse(tmp_path / "a.json")
    upload(page, tmp_path / "a.json")
    expect(page.locator("#judge")).to_contain_text(word("estimated", "master"))
    own = [mistake for mistake in analysis.mistakes if mistake.played.player == 2]
    page.locator("#mistakes summary").last.click()
    listed = page.locator("#mistakes details").last.locator("button")
    expect(listed).to_have_count(len(own))
    listed.first.click()
    page.wait_for_function(f"() => history.state.moment === {own[0].throw}")
    page.reload()
    cost = f"{100 * own[0].cost:.1f}".replace(".", "[.,]")
    expect(page.locator("#caption")).to_contain_text(
        re.compile(rf" {own[0].throw}\. Ola.* {cost} ")
    )
    with page.expect_download() as download:
        page.click("#save-analysis")
    assert json.loads(download.value.path().read_text()) == json.loads(analysis.to_json())
    page.click("#study")
    expect(page.locator("#options button")).not_to_have_count(0)
    assert f"die={own[0].played.die}" in page.url


@once
def test_wrong_files_and_addresses_get_their_reason(page, word, server, tmp_path):
    Record.of(Game(seed=0)).save(tmp_path / "whole.json")
    whole = (tmp_path / "whole.json").read_bytes()
    for content, reason in {
        whole[:200]: "cutShort",
        b"GIF89a\x00\xff": "notRecord",
        whole.replace(b'"format_version": 1', b'"format_version": 9'): "newer",
        whole.replace(b'"winner": null', b'"winner": 1'): "damaged",
        whole.replace(b'"format_version": 1,', b""): "noVersion",
        whole.replace(b'"names": [', b'"names": ["Ola", '): "damaged",
        whole.replace(b'"format_version": 1,', b'"format_version": 1'): "notJson",
        bytes(2**20 + 1): "tooLarge",
    }.items():
        upload(page, {"name": "a.json", "mimeType": "application/json", "buffer": content})
        said = word(f"reasons.{reason}", {"line": 4})
        expect(page.locator("#notice-text")).to_have_text(said)
    for address, reason in {
        "game=": "badAddress",
        "record": "noFile",
        "study?0=99&1=3&turn=0": "badAddress",
        "game=abc": "gone",
        "study?0=9&1=3&turn=0&misses=1": "badAddress",
        "analysis=abc": "gone",
        "study?0=9&1=3&turn=0&die=1&die=2": "badAddress",
    }.items():
        page.goto(f"{server.address}#{address}")
        expect(page.locator("#notice-text")).to_have_text(word(f"reasons.{reason}"))
        expect(page.locator("#start")).to_be_enabled()


def test_position_is_set_up_by_hand_judged_and_shared(page, word):
    page.click("#study")
    page.select_option("#pawn-0-0", "25")
    page.check("[name=die][value='3']")
    page.focus("#pawn-0-3")
    page.locator(".number").nth(16).click(force=True)
    state = State(Rules(2), [[25, 17, 11, 4], [36, 8, -1, -1]], 0, 3)
    moves, action = page.locator("#options button"), load_agent("greedy").act(state)
    expect(moves).to_have_count(4)
    expect(moves.nth(action)).to_contain_text("greedy")
    expect(page.locator("#options")).to_contain_text("moody:act")
    for action, chances in load_agent("master").move_chances(state).items():
        expect(moves.nth(action)).to_contain_text(
            re.compile(f"{chances[0]:.1%}".replace(".", "[.,]"))
        )
    expect(page.locator("#found p")).to_have_count(1)  # No agent is still thinking.
    address = page.input_value("#address")
    options = page.text_content("#options")
    visit(page, "")
    page.goto(address)
    expect(page.locator("#options")).to_have_text(options)

    # An opponent's pawn, too, goes by the mover's numbers.
    numbered = page.locator(".number").first.get_attribute("style")
    page.focus("#pawn-2-2")
    expect(page.locator("#pawn-2-2 [value='5']")).to_have_text("25")
    assert page.locator(".number").first.get_attribute("style") == numbered
    page.select_option("#pawn-2-2", "5")
    clash = {"player": 1, "other": 0, "progress": 5}
    said = word("reasons.sharedSquare", clash, ["Treflik", "Mikołaj"])
    expect(page.locator("#impossible")).to_have_text(said)
    expect(moves).to_have_count(0)


@once
def test_both_languages_have_every_word_and_every_reason(page):
    english, polish = page.evaluate(
        """Promise.all(["english", "polish"].map(async (name) => {
            const keys = (part, at) => typeof part !== "object" ? [at]
                : Object.entries(part).flatMap(([key, one]) => keys(one, `${at}.${key}`));
            return keys((await import(`/static/${name}.js`)).default, "").sort();
        }))"""
    )
    source = "".join(
        path.read_text("utf-8") for path in Path(trefliki.__file__).parent.rglob("*.py")
    )
    tagged = r'(?:with_reason|unusable)\(.*, "(\w+)"[,)]'
    reasons = set(re.findall(tagged, source))
    assert english == polish
    assert {"notJson", "noVersion", "oneTry", "gone"} <= reasons
    assert {f".reasons.{reason}" for reason in reasons} <= set(english)
    assert {f".options.{name}" for name in HOUSE_RULES} <= set(english)


@on_a_desktop
def test_longer_game_wins_between_two_browsers_across_a_restart(page, browser, server, word):
    sit_down(page, "person", "person", "nobody", "nobody", pawns=2)
    press_on(page, 2)
    with browser.new_context(reduced_motion="reduce") as second_browser:
        second = second_browser.new_page()
        second.add_init_script("localStorage['trefliki.pace'] = '0'")
        second.goto(page.url)
        assert shown_step(second) == 2
        press_on(page, 8)
        [longer] = kept_games(page)

        server.stop()
        page.goto(f"{server.address}#study")
        expect(page.locator("#notice-text")).to_have_text(word("reasons.offline"))
        server.start()
        page.click("#retry")
        page.wait_for_selector("#options button")
        expect(page.locator("#notice")).to_be_hidden()

        second.reload()
        press_on(second, 4)
        [shorter] = kept_games(second)
        page.goto(second.url)
        assert shown_step(page) == 10
        second.keyboard.press("Enter")
        expect(second.locator("#panel")).to_have_attribute("data-step", "10")
        expect(second.locator("#notice-text")).to_have_text(f"{word('jumped')} {word('keptApart')}")
        expect(page.locator("#notice")).to_be_hidden()

        # What was played in the second browser meanwhile is not lost either.
        assert [game["record"] for game in kept_games(page)] == [longer["record"]]
        records = [game["record"] for game in kept_games(second)]
        assert records == [longer["record"], shorter["record"]]


@once
def test_kept_games_are_dated_listed_and_removed_and_empty_ones_do_not_count(page):
    unfinished, finished = json.loads(KEPT_BY_0_2.read_bytes())
    keep_games(page, [unfinished, finished])
    page.evaluate(
        """async () => {
            const api = await import("/static/api.js");
            const { keep } = await import("/static/games.js");
            const empty = await api.newGame({ players: 2 }, [{}, {}]);
            for (let number = 0; number < 120; number++) keep({ ...empty, id: `e${number}` });
        }"""
    )
    page.reload()
    page.click("#unfinished a")
    assert next_task(page) == "moves"
    press_on(page, 1)
    page.go_back()
    expect(page.locator("#unfinished a")).to_have_count(1)
    expect(page.locator("#unfinished a")).to_contain_text(re.compile(r"Ola, runner.*20\d\d"))

    page.click("#finished a")
    expect(page.locator("#verdict")).to_contain_text("Ewa")
    page.go_back()
    page.click("#unfinished button")
    page.click("#remove")
    expect(page.locator("#unfinished")).to_be_hidden()
    ids = [game["id"] for game in kept_games(page)]
    assert finished["id"] in ids
    assert unfinished["id"] not in ids


@once
def test_study_of_an_analysis_is_the_same_position(page, word):
    rules = Rules(2, pawns=2, tries=3)
    game = Game(rules, pawns=[[30, 9], [-1, -1]], first=1, dice=[1, 2, 6])
    upload(page, record_file(game))
    page.click(".analysis #study")
    exact = f"{analyse(Record.of(game)).chances[2][0]:.1%}".replace(".", ",")
    expect(page.locator("#found")).to_contain_text(f"Treflik {exact}")
    expect(page.locator("#try")).to_have_value("1")
    page.check("#turn-0")
    said = word("reasons.oneTry", {"player": 0}, ["Treflik"])
    expect(page.locator("#impossible")).to_have_text(said)

    page.go_back()
    page.click("#study-end")
    expect(page.locator("#options button")).to_have_count(1)
    expect(page.locator("#try")).to_have_value("2")
    assert page.url.endswith("#study?0=30,9&2=-1,-1&turn=2&die=6&misses=2&tries")

    open_game(page, game)
    page.click("#study")
    expect(page.locator("#try")).to_have_value("2")

    # Half-way to another position it may be an impossible one, which a reload does not lose.
    page.select_option("#pawn-0-1", label="10")  # As the mover counts.
    page.reload()
    said = word("reasons.twoPawns", {"player": 0}, ["Treflik"])
    expect(page.locator("#impossible")).to_have_text(said)
    assert page.url.endswith("#study?0=30,30&2=-1,-1&turn=2&die=6&misses=2&tries")


@pytest.mark.parametrize(
    "page", ["phone-on-its-side", "phone-upright", "desktop-en"], indirect=True
)
def test_each_view_opens_on_its_main_action_and_a_refusal_is_in_view(page, positions):
    *_, game, _ = positions(Rules(2, pawns=2))
    expect_in_view(page, "#start")
    page.locator("#study").scroll_into_view_if_needed()
    upload(page, record_file(game))
    expect_in_view(page, "#play-on")
    expect_in_view(page, "#moment")
    assert page.locator("#verdict td").evaluate_all(
        """(cells) => cells.every((cell) => {
            const text = new Range();
            text.selectNodeContents(cell);
            return text.getBoundingClientRect().x - cell.getBoundingClientRect().x >= 8;
        })"""
    )

    page.click("#play-on")
    page.locator("#tip").scroll_into_view_if_needed()
    page.click("#start")
    expect_in_view(page, "#moves button")
    page.click("#study")
    expect_in_view(page, "#options button")
    page.locator("#pawn-2-1").scroll_into_view_if_needed()
    page.select_option("#pawn-2-0", "7")
    page.select_option("#pawn-2-1", "7")
    expect_in_view(page, "#impossible")

    page.click("#new-game")
    expect_in_view(page, "#unfinished a")
    expect_in_view(page, "#start")


@on_a_desktop
def test_one_press_is_one_action(page):
    held = []
    page.route("**/api/games", lambda route: held.append(route))
    page.select_option("#seat-1", "nobody")
    page.fill("#name-0", "Ola")
    with page.expect_response("**/api/offer"):
        page.keyboard.press("Enter")
    page.evaluate("import('/static/api.js').then((api) => api.setup())")  # The offer is drawn.
    page.keyboard.press("Enter")
    page.evaluate("import('/static/api.js').then((api) => api.setup())")
    [request] = held
    request.continue_(post_data={"rules": {"players": 2}, "seats": [{}, {}]})

    for key in ("Enter", "Space"):
        before = shown_step(page)
        for _ in range(4):
            page.keyboard.down(key)
            next_task(page)
        page.keyboard.up(key)
        assert shown_step(page) == before + 1


@once
def test_somebody_else_takes_the_seat_of_an_agent_that_is_gone_or_fails(page, server, word):
    game = Game(Rules(2), pawns=[[3, -1, -1, -1], [20, 10, -1, -1]], first=0, dice=[1, 1])
    game.play(0)
    names = ["master", "gone"]
    kept = {"id": "c" * 24, "names": names, "agents": [None, "gone"], "winner": None}
    kept["record"] = bytes_of(Record.of(game, names)).decode()
    keep_games(page, [kept | {"rules": asdict(game.rules), "throws": 1}])
    page.goto(f"{server.address}#game={kept['id']}")
    said = word("reasons.unknownAgent", {"agent": "gone"})
    expect(page.locator("#notice-text")).to_have_text(said)
    expect(page.locator("#seat-0")).to_have_value("person")

    (server.folder / "quit").touch()
    page.select_option("#seat-2", "agent:moody:act")
    page.click("#start")
    page.click("#reseat")
    (server.folder / "quit").unlink()
    page.select_option("#seat-2", "agent:greedy")
    page.click("#start")
    assert next_task(page) == "throw"
    [kept] = kept_games(page)
    assert kept["agents"] == [None, "greedy"]
    expect(page.locator("#status")).to_have_text("Rzuca master (człowiek)")

    # In a file, too, the person is told from the agent of that name.
    page.goto(f"{server.address}#")
    page.wait_for_selector("#start")
    content = kept["record"].encode()
    upload(page, {"name": "a.json", "mimeType": "application/json", "buffer": content})
    page.click("#play-on")
    expect(page.locator("#seat-0")).to_have_value("person")
    expect(page.locator("#name-0")).to_have_value("master")
    expect(page.locator("#seat-2")).to_have_value("agent:greedy")


@once
def test_tap_on_a_pawn_means_that_pawn(page, word):
    path = PATHS[0]
    open_game(page, Game(Rules(2), pawns=[[38, 37, 10, -1], [31, -1, -1, -1]], first=0, dice=[6]))
    overshoots = word("obstacles.overshoots", word("ranked", [0]))
    for cell, said in (path[38], overshoots), (path[11], word("notYours")):
        tap(page, cell)
        expect(page.locator("#why.refusal")).to_have_text(said)
    tap(page, path[37])
    assert next_task(page) == "throw"
    assert json.loads(kept_games(page)[0]["record"])["throws"] == [[0, 6, 1]]

    tap(page, path[43])  # It now stands beside the die.
    expect(page.locator("#why.refusal")).to_have_text(word("throwFirst"))
    tap(page, CENTRE)
    expect(page.locator("#panel")).to_have_attribute("data-step", "3")

    # The pawn on 13 stands beside the square on which the other would land.
    open_game(page, Game(Rules(2, pawns=2), pawns=[[13, 10], [-1, -1]], first=0, dice=[2]))
    tap(page, path[12])
    tap(page, path[10])
    expect(page.locator("#log li")).to_contain_text([word("pawn", 1)])

    open_game(page, Game(Rules(2), first=0, dice=[6]))
    last = page.locator("[data-character=Treflik]").last.element_handle()
    tap(page, YARDS[0][3])
    assert next_task(page) == "throw"
    assert tuple(last.evaluate("(pawn) => pawn.cell")) == path[0]

    # In a study, the edge of a pawn or a square is not its neighbour's.
    visit(page, "study?0=3,2&2=-1,-1&turn=0")
    tap(page, (path[2][0] + 0.42, path[2][1]))
    expect(page.locator("#pawn-0-1")).to_have_class("held")
    tap(page, (path[1][0] + 0.42, path[1][1]))
    expect(page.locator("#pawn-0-1")).to_have_value("1")


@once
def test_page_says_why_pawns_cannot_move(page, word):
    maedn = Rules.preset("maedn", players=2)
    rival = [5, -1, -1, -1]
    open_game(page, Game(maedn, pawns=[[38, 10, 0, -1], rival], first=0, dice=[6]))
    why = page.locator("#why")
    expect(why).to_have_text(
        "Zasada domowa: Gdy pionek czeka w bazie, ten na starcie musi się ruszyć, jeśli może. "
        "Pierwszy pionek: rzut wypada poza domek. Własny pionek na starcie blokuje bazę."
    )
    switch_language(page)
    clearing = (
        "House rule: While a pawn waits in the yard, the one on the start must move if it can."
    )
    expect(why).to_have_text(
        f"{clearing} The front pawn would overshoot the home. "
        "An own pawn on the start blocks the yard."
    )
    page.click("#study")
    expect(page.locator("#found")).to_contain_text(f"{clearing} The pawn on 38 would overshoot")

    # A move that a house rule chose stays explained.
    game_id = open_game(page, Game(maedn, pawns=[[9, -1, -1, -1], rival], first=0, dice=[6]))
    entry = word("houseRule", word("options.forced_entry"))
    expect(why).to_have_text(entry)
    press_on(page, 1)
    expect(page.locator("#log")).to_contain_text(entry)
    visit(page, f"analysis={game_id}")
    expect(page.locator("#caption")).to_contain_text(entry)

    # So does a throw that moved nothing, after the agent's turn.
    stuck = Game(Rules(2), pawns=[[41, 39, 37, -1], rival], first=0, dice=[2, 1])
    open_game(page, stuck, seats=[{"name": "Ola"}, {"agent": "greedy"}])
    assert next_task(page) == "throw"
    said = (
        "Ola threw 2: no move. The front pawn can go no further in the home. "
        "The second and third pawns would land on an own pawn. Only a six leaves the yard."
    )
    expect(why).to_have_text(said)
    expect(page.locator("#log li").last).to_have_text(said)
    switch_language(page)
    expect(why).to_have_text(
        "Ola wyrzuca 2: brak ruchu. Pierwszy pionek: w domku na stałe. "
        "Drugi i trzeci pionek: cel zajmuje własny pionek. Z bazy wyprowadza tylko szóstka."
    )


@on_a_desktop
def test_page_says_when_a_game_has_gone_on_elsewhere(page, word):
    game = Game(Rules(2, pawns=1), pawns=[[30], [5]], first=0, dice=[1] * 9 + [2, 6])
    notice = page.locator("#notice-text")
    game_id = open_game(page, game)
    expect(notice).to_be_hidden()
    for catch_up in (lambda: page.click("#moves button"), lambda: page.click("#hint"), page.reload):
        game.play(0)
        hand_over(page, game, game_id=game_id)
        catch_up()
        expect(notice).to_have_text(word("jumped"))
        expect(page.locator("#log li")).to_have_count(len(game.history))
        page.click("#dismiss")
        expect(notice).to_be_hidden()

    # This browser has seen the end, which the server has not.
    while game.winner is None:
        game.play(0)
    keep_games(page, [kept_copy(game, game_id)])
    visit(page, "")
    page.click("#finished a")
    page.wait_for_selector("#verdict tr")
    assert page.request.get(urljoin(page.url, f"/api/games/{game_id}")).json()["winner"] == 0


@once
def test_removed_game_stays_so_until_it_is_brought_back(page, word):
    notice = page.locator("#notice-text")
    game_id = open_game(page, Game(Rules(2), first=0, dice=[6]))
    visit(page, "")
    page.click("#unfinished button")
    page.click("#remove")

    page.go_back()
    expect(notice).to_have_text(word("reasons.removed"))
    assert kept_games(page) == []

    page.click("#restore")
    assert next_task(page) == "moves"
    assert len(kept_games(page)) == 1

    # As another tab would, while this one has the game open.
    page.evaluate("async (id) => (await import('/static/games.js')).remove(id)", game_id)
    page.click("#moves button")
    expect(notice).to_have_text(word("reasons.removed"))
    assert kept_games(page) == []


@once
def test_page_says_what_it_drops_replaces_or_cannot_store(page, word):
    notice = page.locator("#notice-text")
    game = Game(Rules(2), first=0, dice=[6])
    keep_games(page, [kept_copy(game, f"k{number}") for number in range(100)])
    open_game(page, game)
    expect(notice).to_have_text(word("dropped", "Treflik, Mikołaj"))

    table = {"seats": [{"choice": "person"}, {"choice": "agent:ppo@temperature=1"}]}
    page.evaluate("(table) => (localStorage['trefliki.setup'] = JSON.stringify(table))", table)
    visit(page, "")
    expect(notice).to_have_text(word("replaced", "ppo@temperature=1", "expert"))

    keep_games(page, [])
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('Full'); }; }")
    open_game(page, game)
    expect(notice).to_have_text(word("unstored"))


@on_a_desktop
def test_slow_agent_holds_up_no_study(page, word, server):
    (server.folder / "think").touch()
    visit(page, "study?0=20,10&2=5,-1&turn=0")
    for face in "1234561":  # More than a browser has connections.
        page.check(f"[name=die][value='{face}']")
        expect(page.locator("#found")).to_contain_text(word("awaited", "moody:act"))
    expect(page.locator("#options")).to_contain_text("master")
    (server.folder / "think").unlink()
    expect(page.locator("#options")).to_contain_text("moody:act")


def cut_text(page):
    """What is not whole in the present view, at any size and in either language."""
    faults = []
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        faults += [f"{fault} at {width} by {height}" for fault in page.evaluate(CUT_TEXT)]
    return faults


@once
def test_words_are_whole_at_every_size(page):
    seats = [{"name": name} for name in (LONG_NAME, "ppo@temperature=1", "master", "master")]
    pawns = [[38, 37, 36, 10], [6, -1, -1, -1], [-1] * 4, [-1] * 4]
    game = Game(Rules(4, tries=3), pawns=pawns, first=0, dice=[6])
    game_id = open_game(page, game, seats=seats)
    page.click("#hint")
    page.wait_for_selector("#moves .best")
    page.click("#open-rules")
    assert cut_text(page) == []

    page.keyboard.press("Escape")
    page.click("#study")
    page.click("summary")
    expect(page.locator("#options")).to_contain_text("master")
    assert cut_text(page) == []

    game.play(2)
    hand_over(page, game, seats, game_id)
    visit(page, f"analysis={game_id}")
    expect(page.locator("#notice")).to_be_visible()
    assert cut_text(page) == []

    won = Game(Rules(2, pawns=1), pawns=[[38], [3]], first=0, dice=[2])
    won.play(0)
    open_game(page, won, seats=seats[:2])
    assert cut_text(page) == []

    visit(page, "")
    page.click("summary")
    page.click("#finished button")
    assert cut_text(page) == []
