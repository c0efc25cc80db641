// What a tap on the board means while a person is to throw or to move.

import { obstacleWords } from "./obstacles.js";
import { words } from "./words.js";

// Every pawn is a target, so that a tap on one never goes to its neighbour.
export function tapTargets(setup, board, game, advance, onRefusal) {
  const movable = game.moves.flatMap((move) =>
    cellsFor(game, move).map((cell) => ({
      cell,
      tap: () => advance(move.action, cell),
      hover: () => board.trace([move]),
    })),
  );
  const everyPawn = game.pawns.flatMap((cells, player) =>
    cells.map((cell, pawn) => ({
      cell,
      tap: () => {
        board.shake(player, cell);
        onRefusal(refusalWords(game, player, pawn));
      },
    })),
  );
  const landings = game.moves.map((move) => ({
    cell: move.route.at(-1),
    tap: () => board.trace([move]),
  }));
  const die = { cell: setup.board.centre, tap: game.moves.length ? null : () => advance() };
  return [...movable, ...everyPawn, ...landings, die];
}

// Any pawn in the yard will do for the move that brings one out.
export function cellsFor(game, { action, source: [area] }) {
  const cells = game.pawns[game.player];
  return area === "yard" ? cells.slice(action) : [cells[action]];
}

function refusalWords(game, player, pawn) {
  if (player !== game.player) return words.notYours;
  if (!game.moves.length) return words.throwFirst;
  return obstacleWords(game.obstacles.filter((obstacle) => obstacle.pawn === pawn));
}
