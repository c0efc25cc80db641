// The board. It knows no rules and no geometry: it puts things on the cells that the server names.

import { art, artUrl, byId, element } from "./dom.js";

const HOP_MS = 170;
const TUMBLE_MS = 420;
const SHAKE = [0, -14, 14, -14, 0].map((angle) => ({ rotate: `${angle}deg` }));
const FINGER_PX = 30; // A tap this near to a target is meant for it.
const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
export const same = (one, other) => one[0] === other[0] && one[1] === other[1];
export const wait = (ms) => (ms ? new Promise((done) => setTimeout(done, ms)) : undefined);

export class Board {
  // Each has a `cell`, and may have `tap` and `hover`. A finger is wider than a square on a phone,
  // so the nearest one takes a tap, and the first of equals. One without `tap` is a shield.
  targets = [];
  #setup;
  #corners;
  #pawns;
  #root = element("div", { className: "board" });
  #marks = element("div");
  #offers = element("div");
  #die = element("div", { className: "spot die" });

  constructor(setup, corners) {
    this.#setup = setup;
    this.#corners = corners;
    this.#pawns = corners.map(() => []);
    this.characters = corners.map((corner) => setup.corners[corner].character);
    this.#root.style.setProperty("--cells", setup.board.cells);
    this.#root.style.setProperty("--piece", setup.board.piece);
    this.#root.style.backgroundImage = `url(${artUrl(`board-${corners.join("")}`)})`;
    const ribbons = corners.map((corner) => {
      const { character, ribbon } = setup.corners[corner];
      return this.#put(element("span", { className: "spot ribbon" }, character), ribbon);
    });
    this.#root.append(...ribbons, this.#marks, this.#offers);
    this.#root.append(this.#put(this.#die, setup.board.centre));
    // Nothing inside listens, or a phone's browser would move a near tap onto it.
    this.#root.onclick = (event) => this.#targetOf(event)?.tap?.();
    this.#root.onpointermove = (event) => this.#targetOf(event)?.hover?.();
    byId("board").replaceChildren(this.#root);
  }

  colour(player) {
    return this.#setup.corners[this.#corners[player]].colour;
  }

  figure(player) {
    return art(`pawn-${this.#corners[player]}`);
  }

  // 1 is the calm pace, and 0 skips every animation.
  set pace(pace) {
    this.#root.style.setProperty("--hop", `${pace * HOP_MS}ms`);
  }

  // Pawns that already stand right stay, so the one that is left over slides to its new cell.
  place(cellsByPlayer) {
    cellsByPlayer.forEach((cells, player) => {
      const pawns = this.#pawns[player];
      const astray = pawns.filter((pawn) => !cells.some((cell) => same(cell, pawn.cell)));
      for (const cell of cells.filter((cell) => !this.#pawnAt(player, cell))) {
        this.#put(astray.pop() ?? this.#newPawn(player), cell);
      }
    });
  }

  showDie(face, player, isReady = false) {
    this.#die.replaceChildren(...(face ? [art(`die-${face}`)] : []));
    this.#die.style.setProperty("--colour", this.colour(player));
    this.#die.classList.toggle("ready", isReady);
  }

  async tumble({ die, player }, pace) {
    this.showDie(die, player);
    const turn = [{ transform: "rotate(-300deg) scale(2)" }, { transform: "none" }];
    this.#die.firstChild.animate(turn, { duration: pace * TUMBLE_MS, easing: "ease-out" });
    await wait(pace * TUMBLE_MS * 1.4);
  }

  // Any pawn in the yard may make the move that brings one out, so `start` says which.
  async hop(move, pace, start = move.route[0]) {
    const cells = move.route.slice(1);
    const pawn = this.#pawnAt(move.player, start);
    this.trace([]);
    pawn.classList.add("hopping");
    for (const cell of cells) {
      this.#put(pawn, cell);
      await wait(pace * HOP_MS);
    }
    pawn.classList.remove("hopping");
  }

  async shrug(pace) {
    this.#die.firstChild.animate(SHAKE, { duration: pace * TUMBLE_MS });
    await wait(pace * TUMBLE_MS);
  }

  shake(player, cell) {
    this.#pawnAt(player, cell).firstChild.animate(SHAKE, { duration: TUMBLE_MS });
  }

  // Footprints along each move, and a ring or a burst where it ends.
  trace(moves) {
    const marks = moves.flatMap(({ route, player, captured, better }) =>
      route.map((cell, step) => {
        const ending = captured === null ? "ring" : "burst";
        const kind = step < route.length - 1 ? "footprint" : ending;
        const mark = element("span", { className: `spot ${kind}${better ? " better" : ""}` });
        mark.style.setProperty("--colour", this.colour(player));
        return this.#put(mark, cell);
      }),
    );
    this.#marks.replaceChildren(...marks);
  }

  // A halo round each pawn that can move, with the number of its move in the panel's list.
  offer(offers) {
    const halos = offers.map(({ cell, number, isBest, label }) => {
      const badge = element("span", { className: isBest ? "best" : "" }, number);
      return this.#put(element("span", { className: "spot offer", title: label }, badge), cell);
    });
    this.#offers.replaceChildren(...halos);
  }

  // One player's numbers for the track, from 1, and a ring round the pawn that is in hand.
  number(track, held) {
    const numbers = track.map((cell, at) =>
      this.#put(element("span", { className: "spot number" }, at + 1), cell),
    );
    this.#offers.replaceChildren(
      ...numbers,
      this.#put(element("span", { className: "spot held" }), held),
    );
  }

  celebrate(player) {
    for (const pawn of this.#pawns[player]) pawn.classList.add("winner");
  }

  #targetOf({ clientX, clientY }) {
    const { x, y, width } = this.#root.getBoundingClientRect();
    const { cells, centre } = this.#setup.board;
    const along = (pixels, axis) => (pixels / width - 0.5) * cells + centre[axis];
    const point = [along(clientX - x, 0), along(clientY - y, 1)];
    const gap = ({ cell }) => distance(cell, point);
    const reach = Math.max(0.75, (FINGER_PX * cells) / width);
    const near = this.targets.filter((target) => gap(target) < reach);
    return near.toSorted((one, other) => gap(one) - gap(other))[0];
  }

  #pawnAt(player, cell) {
    return this.#pawns[player].find((pawn) => same(pawn.cell, cell));
  }

  #newPawn(player) {
    const pawn = element("span", { className: "spot pawn" }, this.figure(player));
    pawn.dataset.character = this.characters[player];
    this.#pawns[player].push(pawn);
    this.#root.append(pawn);
    return pawn;
  }

  #put(thing, cell) {
    const [x, y] = this.#setup.board.centre;
    thing.style.setProperty("--x", cell[0] - x);
    thing.style.setProperty("--y", cell[1] - y);
    return Object.assign(thing, { cell });
  }
}
