// Showing one moment of a game: whose turn it is, the moves to pick from, and what has happened.

import { art, artUrl, byId, element } from "./dom.js";
import { moveWords, percent, throwWords, words } from "./words.js";

export function renderGame(board, game, { busy, paused, chances, advance }) {
  const over = game.winner !== null;
  const choosing = game.moves.length > 0;
  const mayThrow = !over && !busy && !choosing && game.people[game.player];
  const watching = !game.people.includes(true);
  const focused = document.activeElement;

  byId("panel").dataset.step = busy ? "" : game.step;
  byId("throw").hidden = over || watching;
  byId("throw").disabled = !mayThrow;
  byId("watching").hidden = over || !(watching || paused);
  byId("pause").textContent = paused ? words.resume : words.pause;
  // Not `disabled`, which would take the keyboard's focus away between two presses.
  byId("step").ariaDisabled = busy || !paused;
  byId("analyse").hidden = !over;
  byId("hint").hidden = over || watching;
  byId("hint").disabled = busy || !choosing;
  renderTurn(board, game);
  renderMoves(board, busy ? [] : game.moves, chances, advance);
  byId("players").replaceChildren(...game.names.map((_, player) => seatItem(board, game, player)));
  byId("log").replaceChildren(...game.log.map((thrown) => logItem(board, thrown)).reverse());
  if (busy) return;

  const latest = game.moves[0] ?? game.log.at(-1);
  const lastMove = game.log.findLast(({ action }) => action !== null);
  board.showDie(over ? 0 : latest?.die, game.player, mayThrow ? () => advance() : null);
  board.trace(lastMove ? [lastMove] : []);
  if (over) board.celebrate(game.winner);
  if (focused === document.body || focused.closest("#throw, #moves, #hint, .offer")) {
    const next = over ? byId("analyse") : (byId("moves").firstChild ?? byId("throw"));
    (byId("moves").querySelector(".best") ?? next).focus({ preventScroll: true });
  }
}

function renderTurn(board, game) {
  const sentence = game.winner !== null ? "wins" : game.moves.length ? "toMove" : "toThrow";
  const status = words[sentence](board.characters[game.player]);
  // A screen reader repeats whatever is written here, changed or not.
  if (byId("status").textContent !== status) byId("status").textContent = status;
  byId("turn").style.setProperty("--colour", board.colour(game.player));
  byId("turn-figure").src = artUrl(`pawn-${game.corners[game.player]}`);
  byId("turn-die").hidden = !game.moves.length;
  if (game.moves.length) {
    const { die } = game.moves[0];
    Object.assign(byId("turn-die"), { src: artUrl(`die-${die}`), alt: die });
  }
}

function renderMoves(board, moves, chances, advance) {
  const best = chances && Math.max(...Object.values(chances));
  const offers = moves.map((move, place) => ({
    move,
    number: place + 1,
    badge: chances ? percent(chances[move.action]) : place + 1,
    label: moveWords(move, board.characters),
    pick: () => advance(move.action),
    preview: () => board.trace([move]),
  }));
  const buttons = offers.map(({ move, number, badge, label, pick, preview }) => {
    const button = element("button", { onclick: pick, onpointerenter: preview, onfocus: preview });
    button.append(element("kbd", {}, number), element("span", {}, label));
    if (chances) button.append(element("strong", {}, badge));
    button.classList.toggle("best", chances?.[move.action] === best);
    return button;
  });
  board.offer(offers);
  byId("moves").replaceChildren(...buttons);
}

function seatItem(board, game, player) {
  const item = element("li", {}, board.figure(player), element("span", {}, game.names[player]));
  item.style.setProperty("--colour", board.colour(player));
  item.ariaCurrent = player === game.player;
  return item;
}

function logItem(board, thrown) {
  const text = element("span", {}, throwWords(thrown, board.characters));
  const kind = thrown.action === null ? "quiet" : thrown.captured === null ? "" : "capture";
  const pictures = [board.figure(thrown.player), art(`die-${thrown.die}`)];
  return element("li", { className: kind }, ...pictures, text);
}
