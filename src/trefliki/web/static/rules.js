// The rules in force: choosing them, and saying them.

import { byId, element } from "./dom.js";
import { words } from "./words.js";

const OWN = "own";

export const houseRulesIn = (setup, rules) =>
  Object.keys(setup.house_rules).filter((name) => rules[name] !== setup.house_rules[name][0]);

export function rulesWords(setup, rules) {
  const house = houseRulesIn(setup, rules).map((name) => `${words.options[name]}.`);
  return [words.pawnsEach(rules.pawns), ...(house.length ? house : [words.noHouseRules])].join(" ");
}

export function showRules(setup, rules) {
  const house = setup && rules ? houseRulesIn(setup, rules) : [];
  const usual = words.ruleList(rules?.pawns ?? 4, house.includes("move_in_home"));
  const items = [
    ...usual.map((rule) => element("li", {}, rule)),
    ...house.map((name) =>
      element("li", { className: "house" }, words.houseRule(words.options[name])),
    ),
  ];
  byId("rules")
    .querySelector("ol")
    .replaceChildren(...items);
  byId("rules").showModal();
  byId("rules").scrollTop = 0;
}

// The number of pawns and the house rules, as part of a form.
export class RulesFields {
  #setup;
  #fields;
  #switchedOff = [];

  constructor(setup, place, rules) {
    place.append(byId("rules-fields").content.cloneNode(true));
    this.#setup = setup;
    this.#fields = place.elements;
    for (const name of Object.keys(setup.house_rules)) {
      const box = element("input", {
        type: "checkbox",
        name,
        onchange: () => (this.#switchedOff = []),
      });
      place.querySelector("details").append(element("label", {}, box, element("span")));
    }
    const presets = [...Object.keys(setup.presets), OWN].map((name) => new Option("", name));
    presets.at(-1).hidden = presets.at(-1).disabled = true;
    this.#fields.preset.append(...presets);
    this.#fields.preset.onchange = () => {
      const before = houseRulesIn(setup, this.chosen);
      this.#tick(setup.presets[this.#fields.preset.value]);
      this.#switchedOff = before.filter((name) => !this.#fields[name].checked);
    };
    this.#fields.pawns.value = rules.pawns;
    this.#tick(rules);
  }

  get chosen() {
    const house = Object.entries(this.#setup.house_rules).map(([name, choices]) => [
      name,
      choices[Number(this.#fields[name].checked)],
    ]);
    return { pawns: Number(this.#fields.pawns.value), ...Object.fromEntries(house) };
  }

  render() {
    const { preset } = this.#fields;
    const key = (rules) => houseRulesIn(this.#setup, rules).join();
    const alike = Object.entries(this.#setup.presets).find(
      ([, one]) => key(one) === key(this.chosen),
    );
    preset.value = alike?.[0] ?? OWN;
    for (const option of preset.options) option.text = words.presets[option.value];
    for (const name of Object.keys(this.#setup.house_rules)) {
      this.#fields[name].nextSibling.textContent = words.options[name];
    }
    const off = this.#switchedOff.map((name) => words.switchedOff(words.options[name]));
    byId("switched-off").textContent = off.join(" ");
    byId("in-force").textContent = rulesWords(this.#setup, this.chosen);
  }

  #tick(rules) {
    for (const [name, [usual]] of Object.entries(this.#setup.house_rules)) {
      this.#fields[name].checked = (rules[name] ?? usual) !== usual;
    }
  }
}
