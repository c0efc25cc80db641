// A game in play: asking the server for each step, and acting out its answer.

import * as api from "./api.js";
import { Board, wait } from "./board.js";
import { byId, download, showPanel } from "./dom.js";
import { focusNext, renderGame } from "./game-panel.js";
import { fetchGame, isRemoved, keep, kindOf, seatsOf } from "./games.js";
import { recall, remember } from "./memory.js";
import { clearNews, clearNotice, notifyFailure, reopen, waitFor } from "./notice.js";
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
    return kindOf(this.#game) === "unfinished";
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
      advance: (action, cell) => this.#advance(action, cell),
    });
  }

  focus() {
    focusNext(this.#game);
  }

  // Returns whether the key was the game's. A button or a link that has the focus keeps Enter.
  press(event) {
    const button = buttonFor(event);
    button?.click();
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

  // `cell` is that of the pawn that was tapped, if one was.
  async #advance(action = null, cell) {
    if (this.#busy || this.#closed) return;
    if (isRemoved(this.#game.id)) return reopen(); // In another tab.
    const before = this.#game;
    const isAgent = !before.people[before.player];
    const say = () => (isAgent ? words.thinking(titlesOf(before)[before.player]) : words.waiting);
    const reseat = () => this.#reseat();
    if (!isAgent) clearNews();
    clearTimeout(this.#knock);
    this.#busy = true;
    this.#stuck = false;
    this.#hint = null;
    this.render();
    try {
      const next = this.#next(before, action);
      const { after, isNextStep } = await waitFor(next, say, reopen, isAgent && reseat);
      if (this.#closed) return;
      clearNotice();
      if (isNextStep) await this.#actOut(before, after, cell);
      this.#game = after;
    } catch (failure) {
      if (this.#closed) return;
      const retry = () => this.#advance(action, cell);
      this.#stuck = isAgent;
      notifyFailure(failure, retry, reseat);
      if (failure.status === api.OFFLINE) this.#knock = setTimeout(retry, KNOCK_MS);
    }
    this.#busy = false;
    if (!this.#closed) this.#carryOn();
  }

  async #next(before, action) {
    for (;;) {
      try {
        return { after: keep(await api.step(before, action)), isNextStep: true };
      } catch (failure) {
        // Another tab has played on, an agent is still thinking, or the server has restarted.
        if (![api.STALE, api.GONE].includes(failure.status)) throw failure;
        const now = await fetchGame(before.id, before);
        if (hasMovedOn(before, now) || this.#closed) return { after: now };
      }
    }
  }

  async #actOut(before, after, cell) {
    const board = this.#board;
    const pace = Number(byId("pace").value);
    const thrown = after.moves[0] ?? after.log.at(-1);
    board.pace = pace;
    if (!before.moves.length) await board.tumble(thrown, pace);
    if (after.moves.length) return;
    if (thrown.action === null) return board.shrug(pace);
    await board.hop(thrown, pace, cell);
    board.trace([thrown]);
    board.place(after.pawns);
    await wait(pace * BREATH_MS * (thrown.captured === null ? 1 : 3));
  }

  async #askHint() {
    const game = this.#game;
    const isWanted = () => !this.#closed && !this.#busy && game === this.#game;
    try {
      const now = await waitFor(fetchGame(game.id, game), () => words.waiting);
      if (!isWanted()) return;
      if (hasMovedOn(game, now)) {
        this.#game = now;
        this.#hint = null;
        return this.#carryOn();
      }

      const hint = await waitFor(api.hint(game.id), () => words.judging);
      if (!isWanted()) return;
      if (hint.checksum !== game.checksum) return this.#askHint(); // It has just gone on elsewhere.
      clearNotice();
      this.#hint = hint;
      this.render();
    } catch (failure) {
      if (!isWanted()) return;
      if (failure.status === api.STALE) return this.#askHint();
      notifyFailure(failure, () => this.#askHint(), () => this.#reseat());
    }
  }

  async #rematch() {
    const button = byId("rematch");
    if (button.disabled) return;
    button.disabled = true;
    try {
      const opened = api.newGame(this.rules, seatsOf(this.#game));
      const game = await waitFor(opened, () => words.gettingReady);
      if (!this.#closed) location.hash = `game=${game.id}`;
    } catch (failure) {
      button.disabled = false;
      if (!this.#closed) notifyFailure(failure, () => this.#rematch(), () => this.#reseat());
    }
  }

  #reseat() {
    location.hash = `seats=${keep(this.#game).id}`;
  }
}

const hasMovedOn = (before, now) => now.step !== before.step || now.checksum !== before.checksum;

function buttonFor({ key, target }) {
  if (key.toLowerCase() === "h") return byId("hint");
  if (/^[1-9]$/.test(key)) return byId("moves").children[Number(key) - 1];

  const isForUs = key === "Enter" || (key === " " && !target.closest("select"));
  if (!isForUs || target.closest("button, a")) return null;
  const next = [byId("throw"), byId("again"), byId("pause"), byId("moves").firstChild];
  return next.find((button) => button?.offsetParent);
}
