// Choosing who plays, and by which rules.

import * as api from "./api.js";
import { Board } from "./board.js";
import { art, byId, element, notify, showPanel } from "./dom.js";
import { words } from "./words.js";

const PERSON = "person";
const NOBODY = "nobody";
const AGENT = "agent:";

export class SetupView {
  #setup;
  #seats;
  #fields;

  constructor(setup, { onGame, onRecord, onFailure }) {
    showPanel("setup");
    const form = byId("panel").querySelector("form");
    this.#setup = setup;
    this.#fields = form.elements;
    this.#seats = setup.corners.map(({ character }, corner) => this.#seat(character, corner));
    for (const name of Object.keys(setup.house_rules)) {
      const box = element("input", { type: "checkbox", name });
      form.querySelector("details").append(element("label", {}, box, element("span")));
    }
    this.#fields.preset.append(...Object.keys(setup.presets).map((name) => new Option("", name)));
    this.#fields.preset.onchange = () => this.#applyPreset();
    form.onchange = () => this.render();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#start().then((game) => game && onGame(game.id), onFailure);
    };
    const upload = byId("upload");
    byId("choose-record").onclick = () => upload.click();
    upload.onchange = () => {
      if (upload.files.length) onRecord(upload.files[0]);
      upload.value = "";
    };
    this.render();
  }

  render() {
    for (const { row, choice, name } of this.#seats) {
      for (const option of choice.options) {
        const agent = agentOf(option.value);
        const known = Object.hasOwn(words.agents, agent);
        option.text = agent === null ? words[option.value] : known ? words.agents[agent] : agent;
      }
      name.hidden = choice.value !== PERSON;
      name.placeholder = name.ariaLabel = words.yourName;
      row.classList.toggle("empty", choice.value === NOBODY);
    }
    for (const option of this.#fields.preset.options) option.text = words.presets[option.value];
    for (const name of Object.keys(this.#setup.house_rules)) {
      this.#fields[name].nextSibling.textContent = words.options[name];
    }
    const corners = this.#taken().map(({ corner }) => corner);
    const pawns = Number(this.#fields.pawns.value);
    const yards = corners.map((corner) => this.#setup.corners[corner].yard.slice(0, pawns));
    new Board(this.#setup, corners).place(yards);
  }

  #seat(character, corner) {
    const values = [PERSON, ...this.#setup.agents.map((agent) => AGENT + agent), NOBODY];
    const choice = element("select", { id: `seat-${corner}` });
    choice.append(...values.map((value) => new Option("", value)));
    choice.value = corner ? `${AGENT}expert` : PERSON;
    const name = element("input", { id: `name-${corner}`, maxLength: 40, autocomplete: "off" });
    const label = element("label", { htmlFor: choice.id }, art(`pawn-${corner}`), character);
    const row = element("div", { className: "seat" }, label, choice, name);
    byId("seats").append(row);
    return { corner, character, row, choice, name };
  }

  #taken() {
    return this.#seats.filter(({ choice }) => choice.value !== NOBODY);
  }

  #applyPreset() {
    const rules = this.#setup.presets[this.#fields.preset.value];
    for (const [name, [usual]] of Object.entries(this.#setup.house_rules)) {
      this.#fields[name].checked = rules[name] !== usual;
    }
  }

  async #start() {
    const taken = this.#taken();
    if (taken.length < 2) return notify(words.tooFew);
    const rules = {
      characters: taken.map(({ character }) => character),
      pawns: Number(this.#fields.pawns.value),
    };
    for (const [name, choices] of Object.entries(this.#setup.house_rules)) {
      rules[name] = choices[Number(this.#fields[name].checked)];
    }
    const seats = taken.map(({ choice, name }) => ({
      agent: agentOf(choice.value),
      name: name.hidden ? "" : name.value,
    }));
    const button = byId("start");
    button.disabled = true;
    return api.newGame(rules, seats).finally(() => (button.disabled = false));
  }
}

const agentOf = (value) => (value.startsWith(AGENT) ? value.slice(AGENT.length) : null);
