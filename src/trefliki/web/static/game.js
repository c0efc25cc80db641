// A game in play: asking the server for each step, and acting out its answer.

import * as api from "./api.js";
import { Board, wait } from "./board.js";
import { byId, download, showPanel } from "./dom.js";
import { focusNext, renderGame } from "./game-panel.js";
import { fetchGame, keep, seatsOf } from "./games.js";
import { recall, remember } from "./memory.js";
import { clearNotice, notifyFailure, waitFor } from "./notice.js";
import { titlesOf, words } from "./words.js";

const BREATH_MS = 350;
const KNOCK_MS = 2000;

export class GameView {
  #setup;
  #board;
  #game;
  #hint = null;
  #busy = false;
  #stuck = false; // A step has failed, and waits to be tried again.
  #closed = false;
  #knock;

  constructor(setup, game) {
    showPanel("game");
    this.#setup = setup;
    this.#board = new Board(setup, game.corners);
    this.#game = game;
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    byId("pace").value = recall("pace") ?? (still ? "0.4" : "1");
    byId("pace").onchange = () => remember("pace", byId("pace").value);
    byId("throw").onclick = byId("again").onclick = () => this.#advance();
    byId("step").onclick = () => this.#paused && this.#advance();
    byId("pause").onclick = () => this.#pause(!this.#paused);
    byId("hint").onclick = () => this.#askHint();
    byId("rematch").onclick = () => this.#rematch();
    byId("save").onclick = () => {
      download("trefliki-game.json", this.#game.record);
      this.focus();
    };
    byId("analyse").href = `#analysis=${game.id}`;
    this.#carryOn();
  }

  get rules() {
    return this.#game.rules;
  }

  get isRunning() {
    return this.#game.winner === null && this.#game.step > 0;
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#knock);
  }

  render() {
    renderGame(this.#setup, this.#board, this.#game, {
      busy: this.#busy,
      stuck: this.#stuck,
      paused: this.#paused,
      hint: this.#hint,
      advance: (action) => this.#advance(action),
    });
  }

  focus() {
    focusNext(this.#game);
  }

  // Returns whether the key was the game's. A button or a link that has the focus keeps Enter.
  press({ key, target }) {
    const isFree = !target.closest("button, a") && (key === "Enter" || !target.closest("select"));
    const next = [byId("throw"), byId("again"), byId("pause"), byId("moves").firstChild];
    const button =
      key.toLowerCase() === "h"
        ? byId("hint")
        : /^[1-9]$/.test(key)
          ? byId("moves").children[Number(key) - 1]
          : isFree && ["Enter", " "].includes(key) && next.find((one) => one?.offsetParent);
    if (button) button.click();
    return Boolean(button);
  }

  // Kept in the page's history entry, so that a reload does not set a paused game going.
  get #paused() {
    return Boolean(history.state?.paused) && !this.#game.people.includes(true);
  }

  #pause(paused) {
    history.replaceState({ paused }, "");
    if (!this.#busy) this.#carryOn();
    else this.render();
  }

  #carryOn() {
    const { winner, people, player, pawns } = this.#game;
    this.#board.place(pawns);
    this.render();
    if (winner === null && !people[player] && !this.#paused && !this.#stuck) this.#advance();
  }

  async #advance(action = null) {
    if (this.#busy || this.#closed) return;
    const before = this.#game;
    const isAgent = !before.people[before.player];
    const say = () => (isAgent ? words.thinking(titlesOf(before)[before.player]) : words.waiting);
    clearTimeout(this.#knock);
    [this.#busy, this.#stuck, this.#hint] = [true, false, null];
    this.render();
    try {
      const after = await waitFor(this.#next(before, action), say);
      if (this.#closed) return;
      clearNotice();
      if (after.step === before.step + 1) await this.#actOut(before, after);
      this.#game = after;
    } catch (failure) {
      if (this.#closed) return;
      const retry = () => this.#advance(action);
      this.#stuck = isAgent;
      notifyFailure(failure, retry);
      if (failure.status === api.OFFLINE) this.#knock = setTimeout(retry, KNOCK_MS);
    }
    this.#busy = false;
    if (!this.#closed) this.#carryOn();
  }

  async #next(before, action) {
    for (;;) {
      try {
        return keep(await api.step(before.id, before.step, action));
      } catch (failure) {
        // Another tab has played on, an agent is still thinking, or the server has restarted.
        if (![api.STALE, api.GONE].includes(failure.status)) throw failure;
        const now = await fetchGame(before.id);
        if (now.step !== before.step || this.#closed) return now;
      }
    }
  }

  async #actOut(before, after) {
    const board = this.#board;
    const pace = Number(byId("pace").value);
    const thrown = after.moves[0] ?? after.log.at(-1);
    board.pace = pace;
    if (!before.moves.length) await board.tumble(thrown, pace);
    if (after.moves.length) return;
    if (thrown.action === null) return board.shrug(pace);
    await board.hop(thrown, pace);
    board.trace([thrown]);
    board.place(after.pawns);
    await wait(pace * BREATH_MS * (thrown.captured === null ? 1 : 3));
  }

  async #askHint() {
    const { id } = this.#game;
    try {
      const hint = await waitFor(
        fetchGame(id).then(() => api.hint(id)),
        () => words.judging,
      );
      if (this.#closed || this.#busy || hint.step !== this.#game.step) return;
      clearNotice();
      this.#hint = hint;
      this.render();
    } catch (failure) {
      if (!this.#closed && failure.status !== api.STALE)
        notifyFailure(failure, () => this.#askHint());
    }
  }

  async #rematch() {
    const button = byId("rematch");
    button.disabled = true;
    try {
      const opened = api.newGame(this.rules, seatsOf(this.#game));
      const { id } = keep(await waitFor(opened, () => words.gettingReady));
      if (!this.#closed) location.hash = `game=${id}`;
    } catch (failure) {
      if (!this.#closed) notifyFailure(failure, () => this.#rematch());
    }
    button.disabled = false;
  }
}
