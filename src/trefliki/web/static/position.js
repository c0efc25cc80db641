// A position in an address, such as #study?0=41,33,-1,-1&2=29,15,4,-1&turn=0&die=6&tries
// Each corner that plays lists its pawns' progress, and each house rule in force is named.

import { houseRulesIn } from "./rules.js";

export const YARD = -1;

export function studyAddress(setup, rules, progress, player, die) {
  const corners = rules.characters.map((name) =>
    setup.corners.findIndex(({ character }) => character === name),
  );
  const parts = corners.map((corner, place) => `${corner}=${progress[place].join()}`);
  const turn = [`turn=${corners[player]}`, ...(die ? [`die=${die}`] : [])];
  return `#study?${[...parts, ...turn, ...houseRulesIn(setup, rules)].join("&")}`;
}

// `sides` has null for an empty corner. Returns null if the address is not whole.
export function positionIn(setup, text) {
  const given = new URLSearchParams(text);
  const whole = (word) => (/^-?\d+$/.test(word) ? Number(word) : NaN);
  const sides = setup.corners.map((_, corner) => given.get(corner)?.split(",").map(whole) ?? null);
  const seated = sides.filter(Boolean);
  const [turn, die] = [whole(given.get("turn")), whole(given.get("die") ?? "0")];
  const fits = (side) =>
    side.length === seated[0].length &&
    side.length <= setup.corners[0].yard.length &&
    side.every((one) => setup.places[one - YARD]);
  const known = [...sides.keys(), "turn", "die", ...Object.keys(setup.house_rules)].map(String);
  const isKnown = [...given.keys()].every((key) => known.includes(key));
  if (!isKnown || !sides[turn] || !(die >= 0 && die <= 6) || !seated.every(fits)) return null;
  const house = Object.entries(setup.house_rules).map(([name, choices]) => [
    name,
    choices[Number(given.has(name))],
  ]);
  return { sides, turn, die, rules: { pawns: seated[0].length, ...Object.fromEntries(house) } };
}
