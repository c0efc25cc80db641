// The browser keeps each game's record, and hands it back to a server that has less of the game.

import * as api from "./api.js";
import { recallJson, rememberJson } from "./memory.js";

// Each kind makes room only among its own, the one that was played longest ago first.
const MOST_KEPT = { unfinished: 100, finished: 20, empty: 5 };
export const LONGEST_NAME = 40;

const kept = () => recallJson("games") ?? [];
export const keptGame = (id) => kept().find((game) => game.id === id);
export const keptGames = (kind) => kept().filter((game) => kindOf(game) === kind);

export function forget(id) {
  const others = kept().filter((game) => game.id !== id);
  rememberJson("games", others);
}

export function kindOf(game) {
  if (game.winner !== null) return "finished";
  return isPlayed(game, eventsOf(game)) ? "unfinished" : "empty";
}

// A shorter copy never takes the place of a longer one.
export function keep(game) {
  const old = keptGame(game.id);
  if (old && (old.record === game.record || isLonger(old, game))) return game;

  const { id, record, names, agents, rules, throws, winner } = game;
  const games = [{ id, record, names, agents, rules, throws, winner, date: Date.now() }];
  if (old && hasOwnPlay(old, game)) games.push({ ...old, id: newId() });
  games.push(...kept().filter((other) => other.id !== id));

  const room = { ...MOST_KEPT };
  const staying = games.filter((one) => room[kindOf(one)]-- > 0);
  rememberJson("games", staying);
  return game;
}

// The game as the server has it, once the server has the longest copy. `own` is the caller's.
export async function fetchGame(id, own = keptGame(id)) {
  const live = await api.game(id).catch((failure) => {
    if (failure.status !== api.GONE || !own) throw failure;
  });
  const longest = longestOf([live, keptGame(id), own]);
  return keep(longest === live ? live : await api.resume(longest.record, seatsOf(longest), id));
}

// The longest copy, for whatever needs only the record and the seats.
export async function findGame(id) {
  const own = keptGame(id);
  const live = await api.game(id).catch((failure) => {
    if (!own) throw failure;
  });
  return longestOf([live, own]);
}

export const shortName = (name) => [...name].slice(-LONGEST_NAME).join("");

export const seatsOf = ({ names, agents }) =>
  agents.map((agent, player) => ({ agent, name: agent === null ? shortName(names[player]) : "" }));

// What has happened in a game: each die as it was seen, and then what was done with it.
function eventsOf({ record }) {
  const { throws, end } = JSON.parse(record);
  const events = throws.flatMap(([player, die, action]) => [
    { player, die },
    { player, action },
  ]);
  if (end.die) events.push({ player: end.player, die: end.die });
  return events;
}

const isLonger = (one, other) => eventsOf(one).length > eventsOf(other).length;

// The first of equals.
const longestOf = (copies) =>
  copies.filter(Boolean).reduce((longest, copy) => (isLonger(copy, longest) ? copy : longest));

// Agents throw unasked, so beside people only the people's throws count.
function isPlayed({ agents }, events) {
  const isWatched = !agents.includes(null);
  return events.some(({ player }) => isWatched || agents[player] === null);
}

// After a restart two browsers may have gone on differently. The line that lost is kept apart.
function hasOwnPlay(old, game) {
  const events = eventsOf(old);
  const others = eventsOf(game);
  const fork = events.findIndex((one, at) => JSON.stringify(one) !== JSON.stringify(others[at]));
  return fork >= 0 && isPlayed(old, events.slice(fork));
}

function newId() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(12))];
  return bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
