// The language of the page, and the sentences that both of its views need.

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

export const points = (chance, signDisplay = "auto") =>
  (100 * chance).toLocaleString(words.code, { ...oneDecimal, signDisplay });

export const percent = (chance) => `${points(chance)}%`;

export function moveWords(move, characters) {
  if (move.action === null) return words.noMove;
  const capture = move.captured === null ? "" : words.capturing(characters[move.captured]);
  return words.move(move.source, move.target) + capture;
}

export const throwWords = (move, characters) =>
  `${words.threw(characters[move.player], move.die)}: ${moveWords(move, characters)}`;
