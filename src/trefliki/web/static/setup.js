// Choosing who plays, and by which rules. For a saved game, only who plays is open.

import * as api from "./api.js";
import { Board } from "./board.js";
import { art, byId, element, showPanel } from "./dom.js";
import { LONGEST_NAME, keep, shortName, unfinishedGames } from "./games.js";
import { recallJson, rememberJson } from "./memory.js";
import { clearNotice, notify, notifyFailure, waitFor } from "./notice.js";
import { RulesFields } from "./rules.js";
import { titlesOf, translate, words } from "./words.js";

const PERSON = "person";
const NOBODY = "nobody";
const AGENT = "agent:";
const USUAL = `${AGENT}expert`;
const NEXT_BEST = "master";

export class SetupView {
  #setup;
  #saved;
  #seats;
  #rules;
  #offered;
  #asked = 0;
  #closed = false;

  // `saved` is the analysis of an unfinished record.
  constructor(setup, onRecord, saved) {
    showPanel("setup");
    this.#setup = setup;
    this.#saved = saved;
    this.#offered = setup.agents;
    const last = saved ? this.#tableOf(saved) : recallJson("setup");
    this.#seats = setup.corners.map((_, corner) => this.#seat(corner, last?.seats?.[corner]));
    this.#rules = new RulesFields(setup, byId("table-rules"), { pawns: 4, ...last?.rules });
    byId("table-rules").disabled = byId("elsewhere").hidden = Boolean(saved);
    byId("start").dataset.word = saved ? "resume" : "start";
    const form = byId("panel").querySelector("form");
    form.onchange = () => this.#changed();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#start();
    };
    const upload = byId("upload");
    byId("choose-record").onclick = () => upload.click();
    upload.onchange = () => {
      if (upload.files.length) onRecord(upload.files[0]);
      upload.value = "";
    };
    translate();
    this.#changed();
  }

  get rules() {
    return { characters: this.#taken().map(({ character }) => character), ...this.#rules.chosen };
  }

  close() {
    this.#closed = true;
  }

  render() {
    for (const { row, choice, name } of this.#seats) {
      for (const option of choice.options) {
        const agent = agentOf(option.value);
        const known = Object.hasOwn(words.agents, agent);
        option.text = agent === null ? words[option.value] : known ? words.agents[agent] : agent;
        const barred =
          agent === null ? option.value === NOBODY && this.#saved : !this.#offered.includes(agent);
        option.hidden = option.disabled = Boolean(barred);
      }
      name.hidden = choice.value !== PERSON;
      name.placeholder = name.ariaLabel = words.yourName;
      row.classList.toggle("empty", choice.value === NOBODY);
      row.hidden = Boolean(this.#saved) && choice.value === NOBODY;
    }
    this.#rules.render();
    const corners = this.#taken().map(({ corner }) => corner);
    byId("start").disabled = corners.length < 2;
    byId("tip").textContent = corners.length < 2 ? words.tooFew : words.watchTip;
    byId("unfinished").replaceChildren(...unfinishedGames().map(gameLink));
    const yards = corners.map((corner) =>
      this.#setup.corners[corner].yard.slice(0, this.rules.pawns),
    );
    new Board(this.#setup, corners).place(this.#saved?.pawns.at(-1) ?? yards);
  }

  #tableOf({ corners, names, rules }) {
    const seats = this.#setup.corners.map(({ character }, corner) => {
      const name = names[corners.indexOf(corner)];
      if (name === undefined) return { choice: NOBODY };
      if (this.#setup.agents.includes(name)) return { choice: AGENT + name };
      return { choice: PERSON, name: name === character ? "" : shortName(name) };
    });
    return { seats, rules };
  }

  #seat(corner, last) {
    const { character } = this.#setup.corners[corner];
    const values = [PERSON, ...this.#setup.agents.map((agent) => AGENT + agent), NOBODY];
    const choice = element("select", { id: `seat-${corner}` });
    choice.append(...values.map((value) => new Option("", value)));
    choice.value = values.includes(last?.choice) ? last.choice : corner ? USUAL : PERSON;
    const name = element("input", {
      id: `name-${corner}`,
      maxLength: LONGEST_NAME,
      autocomplete: "off",
    });
    name.value = last?.name ?? "";
    const label = element("label", { htmlFor: choice.id }, art(`pawn-${corner}`), character);
    const row = element("div", { className: "seat" }, label, choice, name);
    byId("seats").append(row);
    return { corner, character, row, choice, name };
  }

  #taken() {
    return this.#seats.filter(({ choice }) => choice.value !== NOBODY);
  }

  // Only the server knows which tables of the solver it has.
  async #changed() {
    const asked = ++this.#asked;
    const seats = this.#seats.map(({ choice, name }) => ({
      choice: choice.value,
      name: name.value,
    }));
    if (!this.#saved) rememberJson("setup", { seats, rules: this.#rules.chosen });
    this.render();
    const offer = this.#taken().length > 1 && (await api.offer(this.rules).catch(() => null));
    if (!offer || this.#closed || asked !== this.#asked) return;
    this.#offered = offer.agents;
    for (const { choice } of this.#seats) {
      const agent = agentOf(choice.value);
      if (agent === null || offer.agents.includes(agent)) continue;
      choice.value = AGENT + NEXT_BEST;
      notify(() => words.replaced(agent, NEXT_BEST));
    }
    this.render();
  }

  async #start() {
    const seats = this.#taken().map(({ choice, name }) => ({
      agent: agentOf(choice.value),
      name: name.hidden ? "" : name.value,
    }));
    const button = byId("start");
    button.disabled = true;
    clearNotice();
    const opened = this.#saved
      ? api.resume(this.#saved.record, seats)
      : api.newGame(this.rules, seats);
    try {
      const { id } = keep(
        await waitFor(
          opened,
          () => words.gettingReady,
          () => this.#start(),
        ),
      );
      if (!this.#closed) location.hash = `game=${id}`;
    } catch (failure) {
      if (!this.#closed) notifyFailure(failure, () => this.#start());
    }
    button.disabled = false;
  }
}

const agentOf = (value) => (value.startsWith(AGENT) ? value.slice(AGENT.length) : null);

const gameLink = (game) =>
  element(
    "a",
    { className: "button", href: `#game=${game.id}` },
    words.playOn(titlesOf(game).join(", "), game.throws),
  );
