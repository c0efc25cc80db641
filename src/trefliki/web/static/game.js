// A game in play: asking the server for each step, and acting out its answer.

import * as api from "./api.js";
import { Board, wait } from "./board.js";
import { byId, clearNotice, showPanel } from "./dom.js";
import { renderGame } from "./game-panel.js";
import { recall, remember } from "./memory.js";

const BREATH_MS = 350;
const STALE = 409;

export class GameView {
  #board;
  #game;
  #onFailure;
  #chances = null;
  #busy = false;
  #closed = false;

  constructor(setup, game, { onFailure }) {
    showPanel("game");
    this.#board = new Board(setup, game.corners);
    this.#game = game;
    this.#onFailure = onFailure;
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    byId("pace").value = recall("pace") ?? (still ? "0.4" : "1");
    byId("pace").onchange = () => remember("pace", byId("pace").value);
    byId("throw").onclick = () => this.#advance();
    byId("step").onclick = () => this.#advance();
    byId("pause").onclick = () => this.#pause(!this.#paused);
    byId("hint").onclick = () => this.#hint();
    byId("save").href = api.recordUrl(game.id);
    byId("analyse").href = `#analysis=${game.id}`;
    this.#carryOn();
  }

  close() {
    this.#closed = true;
  }

  render() {
    renderGame(this.#board, this.#game, {
      busy: this.#busy,
      paused: this.#paused,
      chances: this.#chances,
      advance: (action) => this.#advance(action),
    });
  }

  press(key) {
    if (key.toLowerCase() === "h") byId("hint").click();
    if (/^[1-9]$/.test(key)) byId("moves").children[Number(key) - 1]?.click();
  }

  // Kept in the page's history entry, so that a reload does not set a paused game going.
  get #paused() {
    return Boolean(history.state?.paused);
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
    if (winner === null && !people[player] && !this.#paused) this.#advance();
  }

  async #advance(action = null) {
    if (this.#busy) return;
    const before = this.#game;
    const pace = Number(byId("pace").value);
    this.#busy = true;
    this.#chances = null;
    this.render();
    try {
      this.#game = await this.#next(before, action, pace);
      if (!this.#closed) clearNotice();
    } catch (failure) {
      if (this.#closed) return;
      history.replaceState({ paused: !before.people[before.player] }, "");
      this.#onFailure(failure);
    }
    this.#busy = false;
    if (!this.#closed) this.#carryOn();
  }

  async #next(before, action, pace) {
    try {
      const after = await api.step(before.id, before.step, action);
      await this.#actOut(before, after, pace);
      return after;
    } catch (failure) {
      // Another tab has played on, so this one catches up instead.
      if (failure.status === STALE) return api.game(before.id);
      throw failure;
    }
  }

  async #actOut(before, after, pace) {
    const board = this.#board;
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

  async #hint() {
    try {
      const { step, chances } = await api.hint(this.#game.id);
      if (this.#closed || this.#busy || step !== this.#game.step) return;
      this.#chances = chances;
      this.render();
    } catch (failure) {
      if (!this.#closed && failure.status !== STALE) this.#onFailure(failure);
    }
  }
}
