// Choosing who plays, and by which rules. For a saved game, only who plays is open.

import * as api from "./api.js";
import { Board } from "./board.js";
import { art, byId, element, showPanel } from "./dom.js";
import { renderGameLists } from "./game-list.js";
import { LONGEST_NAME, keep, remove, shortName } from "./games.js";
import { recallJson, rememberJson } from "./memory.js";
import { announce, clearNotice, notifyFailure, waitFor } from "./notice.js";
import { RulesFields } from "./rules.js";
import { personsName, translate, words } from "./words.js";

const PERSON = "person";
const NOBODY = "nobody";
const AGENT = "agent:";
const USUAL = `${AGENT}expert`;
const NEXT_BEST = "master";
const LONGEST_SURE_TO_FIT = 18;

export class SetupView {
  #setup;
  #saved; // The analysis of the unfinished record that is to go on, if any.
  #replacedId; // The kept game whose place that takes.
  #seats;
  #rules;
  #offered;
  #asked = 0;
  #starting = null; // The request for the game, while it is under way.
  #closed = false;

  // `report` is the analysis of a record whose table to take, and `game` its game if it has one.
  constructor(setup, onRecord, report, game) {
    const saved = report?.winner === null ? report : null;
    showPanel("setup");
    this.#setup = setup;
    this.#saved = saved;
    this.#replacedId = saved && game?.id;
    this.#offered = setup.agents;
    const last = report ? this.#tableOf(report, game?.agents) : recallJson("setup");
    this.#seats = setup.corners.map((_, corner) => this.#seat(corner, last?.seats?.[corner]));
    this.#rules = new RulesFields(setup, byId("table-rules"), { pawns: 4, ...last?.rules });
    byId("table-rules").disabled = byId("elsewhere").hidden = Boolean(saved);
    byId("start").dataset.word = saved ? "resume" : "start";
    const form = byId("panel").querySelector("form");
    form.onchange = () => this.#changed();
    form.onsubmit = (event) => {
      event.preventDefault();
      if (!this.#starting) this.#start();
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
    for (const { row, choice, name, inFull } of this.#seats) {
      for (const option of choice.options) {
        option.text = choiceWords(option.value);
        option.disabled = !this.#isOpen(option.value);
        option.hidden = option.disabled;
      }
      // A list cuts what it has no room for, and the paths of runs may differ only at their ends.
      inFull.textContent = agentOf(choice.value);
      inFull.hidden = inFull.textContent.length <= LONGEST_SURE_TO_FIT;
      name.hidden = choice.value !== PERSON;
      name.placeholder = name.ariaLabel = words.yourName;
      row.classList.toggle("empty", choice.value === NOBODY);
      row.hidden = Boolean(this.#saved) && choice.value === NOBODY;
    }
    this.#rules.render();
    const corners = this.#taken().map(({ corner }) => corner);
    byId("start").disabled = corners.length < 2 || Boolean(this.#starting);
    byId("tip").textContent = corners.length < 2 ? words.tooFew : words.watchTip;
    if (!this.#saved) renderGameLists();
    const yards = corners.map((corner) =>
      this.#setup.corners[corner].yard.slice(0, this.rules.pawns),
    );
    new Board(this.#setup, corners).place(this.#saved?.pawns.at(-1) ?? yards);
  }

  #isOpen(choice) {
    if (choice === NOBODY) return !this.#saved;
    return choice === PERSON || this.#offered.includes(agentOf(choice));
  }

  // A file has only names to go by. The server lets no person take an agent's.
  #tableOf({ corners, names, rules }, agents) {
    agents ??= names.map((name) => (this.#setup.agents.includes(name) ? name : null));
    const seats = this.#setup.corners.map(({ character }, corner) => {
      const player = corners.indexOf(corner);
      if (player < 0) return { choice: NOBODY };
      if (agents[player] !== null) return { choice: AGENT + agents[player] };
      const name = names[player] === character ? "" : personsName(names[player]);
      return { choice: PERSON, name: shortName(name) };
    });
    return { seats, rules };
  }

  #seat(corner, last) {
    const { character } = this.#setup.corners[corner];
    const values = [PERSON, ...this.#setup.agents.map((agent) => AGENT + agent), NOBODY];
    const choice = element("select", { id: `seat-${corner}` });
    choice.append(...values.map((value) => new Option("", value)));
    const otherwise = corner === 0 && !last ? PERSON : USUAL;
    choice.value = values.includes(last?.choice) ? last.choice : otherwise;
    const absent = last?.choice !== choice.value && agentOf(last?.choice ?? "");
    if (absent) announceReplaced(absent, agentOf(choice.value));
    const name = element("input", {
      id: `name-${corner}`,
      maxLength: LONGEST_NAME,
      autocomplete: "off",
    });
    name.value = last?.name ?? "";
    const label = element("label", { htmlFor: choice.id }, art(`pawn-${corner}`), character);
    const inFull = element("small", { className: "quiet" });
    const row = element("div", { className: "seat" }, label, choice, inFull, name);
    byId("seats").append(row);
    return { corner, character, row, choice, name, inFull };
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
      announceReplaced(agent, NEXT_BEST);
    }
    this.render();
  }

  async #start() {
    const seats = this.#taken().map(({ choice, name }) => ({
      agent: agentOf(choice.value),
      name: name.hidden ? "" : name.value,
    }));
    const saved = this.#saved;
    const request = saved ? api.resume(saved.record, seats) : api.newGame(this.rules, seats);
    // After a long wait it may be asked for again. Only the latest request then makes a game.
    const isWanted = () => !this.#closed && this.#starting === request;
    const retry = () => this.#start();
    this.#starting = request;
    byId("start").disabled = true;
    clearNotice();
    try {
      const game = await waitFor(request, () => words.gettingReady, retry);
      if (!isWanted()) return;
      if (this.#replacedId) {
        remove(this.#replacedId);
        keep(game);
      }
      location.hash = `game=${game.id}`;
    } catch (failure) {
      if (!isWanted()) return;
      this.#starting = null;
      this.render();
      notifyFailure(failure, retry);
    }
  }
}

const agentOf = (choice) => (choice.startsWith(AGENT) ? choice.slice(AGENT.length) : null);

function announceReplaced(agent, other) {
  announce(`replaced ${agent}`, () => words.replaced(agent, other));
}

function choiceWords(choice) {
  const agent = agentOf(choice);
  if (agent === null) return words[choice];
  return Object.hasOwn(words.agents, agent) ? words.agents[agent] : agent;
}
