// The language of the page, and the sentences that several of its views need.

import english from "./english.js";
import polish from "./polish.js";
import { recall, remember } from "./memory.js";

const preferred = recall("language") ?? navigator.language;
export let words = preferred.startsWith("pl") ? polish : english;

export function switchLanguage() {
  words = words === english ? polish : english;
  remember("language", words.code);
}

export function translate() {
  document.documentElement.lang = words.code;
  for (const part of document.querySelectorAll("[data-word]")) {
    part.textContent = words[part.dataset.word];
  }
  for (const part of document.querySelectorAll("[data-label]")) {
    part.setAttribute("aria-label", words[part.dataset.label]);
  }
}

const oneDecimal = { minimumFractionDigits: 1, maximumFractionDigits: 1 };

// A figure that rounds to zero has no sign.
export const points = (chance, signDisplay = "negative") =>
  (100 * chance).toLocaleString(words.code, { ...oneDecimal, signDisplay });

export const percent = (chance) => `${points(chance)}%`;

// A record marks a person who has taken an agent's name, and does so in English.
export const personsName = (name) => name.replace(/ \(person\)$/, "");

// Players go by their names. Those who share one are told apart by their characters.
export const titlesOf = ({ names, rules }) =>
  names.map((name, player) => {
    const title = personsName(name) === name ? name : words.personNamed(personsName(name));
    const isShared = names.indexOf(name) !== names.lastIndexOf(name);
    return isShared ? `${title} (${rules.characters[player]})` : title;
  });

// The squares have no numbers in a game, so a pawn goes by its place among its player's own.
export function pawnWords({ action, source: [from], target: [to] }) {
  if (from === "yard") return words.fromYard;
  return to === "home" && from !== "home" ? words.intoHome(action) : words.pawn(action);
}

export function moveWords(move, titles) {
  if (move.action === null) return words.noMove;
  return pawnWords(move) + (move.captured === null ? "" : words.capturing(titles[move.captured]));
}

export const throwWords = (move, titles) =>
  `${words.threw(titles[move.player], move.die)}: ${moveWords(move, titles)}`;

export const judgeWords = (judge) => (judge === "perfect" ? words.exact : words.estimated(judge));
