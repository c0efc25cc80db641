// A position's address, such as #study?0=41,-1&2=29,4&turn=0&die=6&misses=1&tries
// Each corner that plays lists its pawns' progress, and each house rule in force is named.

import { houseRulesIn } from "./rules.js";

export const YARD = -1;

// `sides` has null for an empty corner. Returns null unless the address means one position.
export function positionIn(setup, text) {
  const given = new URLSearchParams(text);
  const keys = [...given.keys()];
  const corners = setup.corners.map((_, corner) => String(corner));
  const known = [...corners, "turn", "die", "misses", ...Object.keys(setup.house_rules)];
  if (new Set(keys).size < keys.length || !keys.every((key) => known.includes(key))) return null;

  const sides = corners.map((corner) => given.get(corner)?.split(",").map(whole) ?? null);
  const seated = sides.filter(Boolean);
  const pawns = seated[0]?.length;
  const fits = (side) => side.length === pawns && side.every((one) => setup.places[one - YARD]);
  if (seated.length < 2 || pawns > setup.corners[0].yard.length || !seated.every(fits)) return null;

  const rules = { pawns };
  for (const [name, choices] of Object.entries(setup.house_rules)) {
    rules[name] = choiceIn(choices, given.get(name));
    if (rules[name] === undefined) return null;
  }

  const turn = whole(given.get("turn"));
  const die = whole(given.get("die") ?? "0");
  const misses = whole(given.get("misses") ?? "0");
  const isTurn = sides[turn] && die >= 0 && die <= 6 && misses >= 0 && misses < rules.tries;
  return isTurn ? { sides, turn, die, misses, rules } : null;
}

// The other way round. A position that is not possible has an address too.
export function addressOf(setup, { sides, turn, die, misses, rules }) {
  const parts = sides.flatMap((side, corner) => (side ? [`${corner}=${side.join(",")}`] : []));
  parts.push(`turn=${turn}`);
  if (die) parts.push(`die=${die}`);
  if (misses) parts.push(`misses=${misses}`);
  parts.push(...houseRulesIn(setup, rules));
  return `#study?${parts.join("&")}`;
}

const whole = (word) => (/^-?\d+$/.test(word) ? Number(word) : NaN);

// A house rule is off unless it is named. It may be given its value, as in `tries=3`.
function choiceIn([off, on], word) {
  if (word === null) return off;
  if (word === "") return on;
  return [off, on].find((choice) => word === String(choice) || whole(word) === Number(choice));
}
