// The browser keeps each game's record, and hands it back to a server that has less of the game.

import * as api from "./api.js";
import { recallJson, rememberJson } from "./memory.js";
import { announce } from "./notice.js";
import { titlesOf, words } from "./words.js";

// Each kind makes room only among its own, the one that was played longest ago first.
const MOST_KEPT = { unfinished: 100, finished: 20, empty: 5 };
const MOST_REMOVED = 1000;
export const LONGEST_NAME = 40;
let hasSaidUnstored = false;

const kept = () => recallJson("games") ?? [];
const keptGame = (id) => kept().find((game) => game.id === id);
export const keptGames = (kind) => kept().filter((game) => kindOf(game) === kind);

// The server may still have a removed game, and the Back button its address, so its id is noted.
const removed = () => recallJson("removed") ?? [];
export const isRemoved = (id) => removed().includes(id);

export function remove(id) {
  const others = kept().filter((game) => game.id !== id);
  rememberJson("games", others);
  rememberJson("removed", [id, ...removed()].slice(0, MOST_REMOVED));
}

export function restore(id) {
  const others = removed().filter((other) => other !== id);
  rememberJson("removed", others);
}

export function kindOf(game) {
  if (game.winner !== null) return "finished";
  return isPlayed(game, eventsOf(game)) ? "unfinished" : "empty";
}

// A shorter copy never takes the place of a longer one.
export function keep(game) {
  if (isRemoved(game.id)) return game;
  const old = keptGame(game.id);
  if (old && (old.record === game.record || isLonger(old, game))) return game;

  const { id, record, names, agents, rules, throws, winner } = game;
  const games = [{ id, record, names, agents, rules, throws, winner, date: Date.now() }];
  if (old && hasOwnPlay(old, game)) {
    games.push({ ...old, id: newId() });
    announce("keptApart", () => words.keptApart);
  }
  games.push(...kept().filter((other) => other.id !== id));

  const isStored = rememberJson("games", thoseWithRoom(games));
  if (!isStored && !hasSaidUnstored && kindOf(game) !== "empty") {
    hasSaidUnstored = true;
    announce("unstored", () => words.unstored);
  }
  return game;
}

function thoseWithRoom(games) {
  const room = { ...MOST_KEPT };
  const staying = [];
  for (const game of games) {
    const kind = kindOf(game);
    room[kind] -= 1;
    if (room[kind] >= 0) staying.push(game);
    else if (kind !== "empty") announce("dropped", () => words.dropped(titlesOf(game).join(", ")));
  }
  return staying;
}

// The game as the server has it, once the server has the longest copy. `own` is the caller's.
export async function fetchGame(id, own = keptGame(id)) {
  const live = await api.game(id).catch((failure) => {
    if (failure.status !== api.GONE || !own) throw failure;
  });
  const longest = longestOf([live, keptGame(id), own]);
  const game = longest === live ? live : await api.resume(longest.record, seatsOf(longest), id);
  if (own && isJump(own, game)) announce("jumped", () => words.jumped);
  return keep(game);
}

// The same, for whatever needs only the record and the seats: the browser's own copy will do.
export async function findGame(id) {
  try {
    return await fetchGame(id);
  } catch (failure) {
    const own = keptGame(id);
    if (!own) throw failure;
    return own;
  }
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

// What one copy of a game holds from the point where it parts from another.
function eventsBeyond(game, other) {
  const events = eventsOf(game);
  const others = eventsOf(other);
  const fork = events.findIndex((one, at) => JSON.stringify(one) !== JSON.stringify(others[at]));
  return fork < 0 ? [] : events.slice(fork);
}

// After a restart two browsers may have gone on differently. The line that lost is kept apart.
const hasOwnPlay = (old, game) => isPlayed(old, eventsBeyond(old, game));

// One more throw of an agent is no jump: a reload may have cut off the answer that held it.
function isJump(seen, game) {
  const missed = eventsBeyond(game, seen);
  const throws = missed.filter(({ die }) => die);
  const byPerson = missed.some(({ player }) => game.agents[player] === null);
  return byPerson || throws.length > 1 || eventsBeyond(seen, game).length > 0;
}

function newId() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(12))];
  return bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
