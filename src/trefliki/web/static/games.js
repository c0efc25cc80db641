// The browser keeps each game's record, and hands it back to a server that has lost the game.

import * as api from "./api.js";
import { recallJson, rememberJson } from "./memory.js";

const GAMES_KEPT = 20;
export const LONGEST_NAME = 40;

const kept = () => recallJson("games") ?? [];
export const keptGame = (id) => kept().find((game) => game.id === id);
export const unfinishedGames = () => kept().filter(({ winner }) => winner === null);

export function keep(game) {
  const { id, record, names, agents, rules, throws, winner } = game;
  const others = kept().filter((other) => other.id !== id);
  // A finished game makes room first, and then the one that was played longest ago.
  const leaving = others.findLast((other) => other.winner !== null) ?? others.at(-1);
  const staying = others.filter((other) => others.length < GAMES_KEPT || other !== leaving);
  rememberJson("games", [{ id, record, names, agents, rules, throws, winner }, ...staying]);
  return game;
}

export const shortName = (name) => [...name].slice(-LONGEST_NAME).join("");

export const seatsOf = ({ names, agents }) =>
  agents.map((agent, player) => ({ agent, name: agent === null ? shortName(names[player]) : "" }));

export async function fetchGame(id) {
  try {
    return keep(await api.game(id));
  } catch (failure) {
    const old = keptGame(id);
    if (failure.status !== api.GONE || !old) throw failure;
    return keep(await api.resume(old.record, seatsOf(old), id));
  }
}
