// Showing one moment of a game: whose turn it is, the moves to pick from, and what has happened.

import { art, artUrl, byId, element, keepHeight, linkTo, write } from "./dom.js";
import { explainedWords, obstacleWords } from "./obstacles.js";
import { rulesWords } from "./rules.js";
import { cellsFor, tapTargets } from "./taps.js";
import { judgeWords, moveWords, pawnWords, percent, titlesOf, words } from "./words.js";

export function renderGame(setup, board, game, { busy, stuck, paused, hint, advance }) {
  const over = game.winner !== null;
  const choosing = game.moves.length > 0 && !busy;
  const mayThrow = !over && !busy && !choosing && game.people[game.player];
  const watching = !game.people.includes(true);
  const focused = document.activeElement;
  const titles = titlesOf(game);

  byId("panel").dataset.step = busy ? "" : game.step;
  byId("throw").hidden = over || watching || choosing || stuck;
  byId("throw").disabled = !mayThrow;
  byId("again").hidden = !stuck;
  byId("watching").hidden = over || !watching || stuck;
  byId("pause").textContent = paused ? words.resume : words.pause;
  // Not `disabled`, which would take the keyboard's focus away between two presses.
  byId("step").ariaDisabled = busy || !paused;
  byId("ending").hidden = !over;
  byId("hint").hidden = watching;
  byId("hint").disabled = !choosing;
  linkTo(byId("study"), game.study);
  const strangers = game.strangers.length ? ` ${words.strangers(game.strangers.join(", "))}` : "";
  byId("in-force").textContent = rulesWords(setup, game.rules) + strangers;
  renderTurn(board, game, titles, hint);
  renderMoves(board, game, choosing ? game.moves : [], hint?.chances, advance);
  sayWhy(whyWords(game, titles));
  const onRefusal = (sentence) => sayWhy(sentence, true);
  board.targets = mayThrow || choosing ? tapTargets(setup, board, game, advance, onRefusal) : [];
  byId("players").replaceChildren(
    ...titles.map((title, player) => seatItem(board, game, player, title)),
  );
  byId("log").replaceChildren(
    ...game.log.map((thrown) => logItem(board, thrown, titles)).reverse(),
  );
  if (busy) return;

  const latest = game.moves[0] ?? game.log.at(-1);
  const lastMove = game.log.findLast(({ action }) => action !== null);
  board.showDie(over ? 0 : latest?.die, game.player, mayThrow);
  board.trace(lastMove ? [lastMove] : []);
  if (over) board.celebrate(game.winner);
  if (
    focused === document.body ||
    focused.closest("#throw, #again, #moves, #hint") ||
    (over && focused.closest("#watching"))
  ) {
    focusNext(game);
  }
}

// At the end it rests on the winner, so that one Enter too many skips nothing.
export function focusNext(game) {
  const moves = byId("moves");
  const next = [
    moves.querySelector(".best"),
    moves.firstChild,
    byId("throw"),
    byId("again"),
    byId("pause"),
  ];
  const open = next.find((one) => one?.offsetParent && !one.disabled);
  if (game.winner !== null || open) (open ?? byId("status")).focus({ preventScroll: true });
  else document.activeElement.blur();
}

function renderTurn(board, game, titles, hint) {
  const sentence = game.winner !== null ? "wins" : game.moves.length ? "toMove" : "toThrow";
  write(byId("status"), words[sentence](titles[game.player]));
  const tries = game.try ? words.tryOf(game.try, game.rules.tries) : "";
  byId("aside").textContent = hint ? judgeWords(hint.judge) : tries;
  byId("turn").style.setProperty("--colour", board.colour(game.player));
  byId("turn-figure").src = artUrl(`pawn-${game.corners[game.player]}`);
  byId("turn-die").hidden = !game.moves.length;
  if (game.moves.length) {
    const { die } = game.moves[0];
    Object.assign(byId("turn-die"), { src: artUrl(`die-${die}`), alt: die });
  }
  keepHeight(byId("turn"));
}

// What stops the pawns that cannot move, or else the latest throw. A person's unusable one stays
// explained while the agents play on.
function whyWords({ moves, obstacles, log, people, winner }, titles) {
  if (moves.length) return obstacleWords(obstacles);
  const own = log.findLast(({ player }) => people[player]);
  const told = winner === null && own?.action === null ? own : log.at(-1);
  return told ? explainedWords(told, titles) : "";
}

function sayWhy(text, isRefusal = false) {
  write(byId("why"), text);
  byId("why").classList.toggle("refusal", isRefusal);
  keepHeight(byId("actions"));
}

function renderMoves(board, game, moves, chances, advance) {
  const best = chances && Math.max(...Object.values(chances));
  const offers = moves.map((move, place) => ({
    move,
    number: place + 1,
    isBest: Boolean(chances) && chances[move.action] === best,
    label: moveWords(move, titlesOf(game)),
  }));
  const buttons = offers.map(({ move, number, isBest, label }) => {
    const preview = () => board.trace([move]);
    const button = element("button", {
      onclick: () => advance(move.action),
      onpointerenter: preview,
      onfocus: preview,
      title: label,
    });
    const gist = pawnWords(move) + (move.captured === null ? "" : words.captures);
    button.append(element("kbd", {}, number), element("span", {}, gist));
    if (chances) button.append(element("strong", {}, percent(chances[move.action])));
    button.classList.toggle("best", isBest);
    return button;
  });
  board.offer(
    offers.flatMap((offer) => cellsFor(game, offer.move).map((cell) => ({ ...offer, cell }))),
  );
  byId("moves").replaceChildren(...buttons);
}

function seatItem(board, game, player, title) {
  const item = element("li", {}, board.figure(player), element("span", {}, title));
  item.style.setProperty("--colour", board.colour(player));
  item.ariaCurrent = player === game.player;
  return item;
}

function logItem(board, thrown, titles) {
  const text = element("span", {}, explainedWords(thrown, titles));
  const kind = thrown.action === null ? "quiet" : thrown.captured === null ? "" : "capture";
  const pictures = [board.figure(thrown.player), art(`die-${thrown.die}`)];
  return element("li", { className: kind }, ...pictures, text);
}
