// Studying a position: set it up by hand, and see each move's chances and who would play it.

import * as api from "./api.js";
import { Board, same } from "./board.js";
import { art, byId, element, keepHeight, showPanel, write } from "./dom.js";
import { clearNotice, notifyFailure, reasonWords, waitFor } from "./notice.js";
import { obstacleWords } from "./obstacles.js";
import { YARD, addressOf } from "./position.js";
import { RulesFields } from "./rules.js";
import { judgeWords, percent, translate, words } from "./words.js";

export const FIRST_STUDY = "0=24,11,4,-1&2=36,8,-1,-1&turn=0&die=4";

export class StudyView {
  #setup;
  #rules;
  #rows;
  #held; // The pawn that a tap on the board moves.
  #board;
  #found = {}; // What the server has said of the position so far.
  #closed = false;

  constructor(setup, { sides, turn, die, misses, rules }) {
    showPanel("study");
    this.#setup = setup;
    this.#rows = setup.corners.map((_, corner) =>
      this.#row(corner, sides[corner], corner === turn),
    );
    this.#rules = new RulesFields(setup, byId("table-rules"), rules);
    byId("dice").append(...[0, 1, 2, 3, 4, 5, 6].map((face) => dieChoice(face, face === die)));
    byId("try").value = misses;
    this.#held = this.#rows[turn].pawns[0];
    byId("position").onchange = () => this.#changed();
    byId("position").onsubmit = (event) => event.preventDefault();
    byId("address").onfocus = () => byId("address").select();
    translate();
    this.#changed();
  }

  get rules() {
    return { characters: this.#seated.map(({ character }) => character), ...this.#rules.chosen };
  }

  close() {
    this.#closed = true;
  }

  render() {
    const count = this.rules.pawns;
    for (const { corner, character, plays, throws, pawns } of this.#rows) {
      plays.disabled = plays.checked && this.#seated.length <= 2;
      throws.parentNode.hidden = !plays.checked;
      pawns.forEach((pawn, place) => {
        pawn.hidden = !plays.checked || place >= count;
        pawn.ariaLabel = words.pawnOf(character, place + 1);
        if (pawn.hidden) return;
        for (const option of pawn.options) {
          write(option, this.#placeWords(corner, Number(option.value)));
        }
      });
    }
    const { tries } = this.rules;
    byId("try").hidden = tries === 1;
    for (const option of byId("try").options) option.text = words.tryOf(option.index + 1, tries);
    byId("study-tip").textContent = words.studyTip(this.#mover.character);
    this.#rules.render();
    this.#drawBoard();
    this.#renderFound();
  }

  get #seated() {
    return this.#rows.filter(({ plays }) => plays.checked);
  }

  get #mover() {
    return this.#seated.find(({ throws }) => throws.checked);
  }

  // The whole study counts the track from the mover's start: the board, the moves and every pawn.
  get #track() {
    const { path } = this.#setup.corners[this.#mover.corner];
    return path.filter((_, progress) => this.#setup.places[progress - YARD][0] !== "home");
  }

  #placeWords(corner, progress) {
    const [area, number] = this.#setup.places[progress - YARD];
    if (area === "yard" || area === "home" || area === "start") return words.place(area, number);
    const cell = this.#setup.corners[corner].path[progress];
    const counted = this.#track.findIndex((other) => same(other, cell));
    return words.place(area, counted);
  }

  get #position() {
    const { rules } = this;
    const pawns = this.#seated.map((row) =>
      row.pawns.slice(0, rules.pawns).map(({ value }) => Number(value)),
    );
    const player = this.#seated.findIndex(({ throws }) => throws.checked);
    const die = Number(byId("position").elements.die.value) || null;
    const misses = rules.tries > 1 ? Number(byId("try").value) : 0;
    return { rules, pawns, player, die, misses };
  }

  get #address() {
    const { rules, pawns, die, misses } = this.#position;
    const sides = this.#rows.map((row) => pawns[this.#seated.indexOf(row)]);
    return addressOf(this.#setup, { sides, turn: this.#mover.corner, die, misses, rules });
  }

  #row(corner, side, isTurn) {
    const { character, yard } = this.#setup.corners[corner];
    const plays = element("input", {
      type: "checkbox",
      id: `plays-${corner}`,
      checked: Boolean(side),
    });
    const throws = element("input", {
      type: "radio",
      name: "turn",
      id: `turn-${corner}`,
      checked: isTurn,
    });
    const pawns = yard.map((_, place) => {
      const pawn = element("select", {
        id: `pawn-${corner}-${place}`,
        corner,
        onfocus: () => this.#hold(pawn),
      });
      pawn.append(...this.#setup.places.map((_, at) => new Option("", at + YARD)));
      return Object.assign(pawn, { value: side?.[place] ?? YARD });
    });
    const turn = element("span");
    turn.dataset.word = "theirTurn";
    const labels = [
      element("label", {}, plays, art(`pawn-${corner}`), character),
      element("label", {}, throws, turn),
    ];
    byId("sides").append(element("div", { className: "side" }, ...labels, ...pawns));
    return { corner, character, plays, throws, pawns };
  }

  #hold(pawn) {
    this.#held = pawn;
    this.#drawBoard();
  }

  // Pawns wait in the yard's last cells, as they do in a game.
  #cellOf(pawn) {
    const { path, yard } = this.#setup.corners[pawn.corner];
    const side = this.#rows[pawn.corner].pawns.slice(0, this.rules.pawns);
    return path[pawn.value] ?? yard[side.toSorted((a, b) => b.value - a.value).indexOf(pawn)];
  }

  #drawBoard() {
    const sides = this.#seated.map(({ pawns }) => pawns.slice(0, this.rules.pawns));
    const { player, die } = this.#position;
    if (!sides.flat().includes(this.#held)) this.#held = sides[player][0];
    for (const pawn of byId("sides").querySelectorAll("select")) {
      pawn.classList.toggle("held", pawn === this.#held);
    }
    const corners = this.#seated.map(({ corner }) => corner);
    const board = new Board(this.#setup, corners);
    this.#board = board;
    board.place(sides.map((side) => side.map((pawn) => this.#cellOf(pawn))));
    board.showDie(die, player);
    board.number(this.#track.slice(1), this.#cellOf(this.#held));
    board.trace(this.#found.study?.moves ?? []);
    board.targets = this.#targets(sides.flat());
  }

  // A tap on a pawn picks it up, and one on a free square of its own way puts it there.
  #targets(pawns) {
    const { path, yard } = this.#setup.corners[this.#held.corner];
    const square = (cell, progress) => ({ cell, tap: () => this.#putHeld(progress) });
    const everyCell = this.#setup.corners.flatMap((corner) => [...corner.path, ...corner.yard]);
    return [
      ...pawns.map((pawn) => ({ cell: this.#cellOf(pawn), tap: () => this.#hold(pawn) })),
      ...path.map(square),
      ...yard.map((cell) => square(cell, YARD)),
      ...[...everyCell, this.#setup.board.centre].map((cell) => ({ cell })),
    ];
  }

  #putHeld(progress) {
    this.#held.value = progress;
    this.#changed();
  }

  async #changed() {
    if (!this.#mover) this.#seated[0].throws.checked = true;
    const position = this.#position;
    const found = { picks: new Map() };
    const isCurrent = () => !this.#closed && found === this.#found;
    const retry = () => this.#changed();
    this.#found = found;
    api.abandon();
    clearNotice();
    history.replaceState(null, "", this.#address);
    byId("address").value = location.href;
    this.render();
    try {
      found.study = await waitFor(api.study(position), () => words.judging, retry);
    } catch (failure) {
      if (failure.reason) found.refusal = failure;
      else if (isCurrent()) notifyFailure(failure, retry);
    }
    if (!isCurrent()) return;

    this.#board.trace(found.study?.moves ?? []);
    this.#renderFound();
    if (!found.study?.moves.length) return;

    // All at once, so that a slow agent holds up no other.
    found.study.agents.forEach(async (agent) => {
      const pick = await api.pick(position, agent).catch((failure) => ({ failure }));
      if (!isCurrent()) return;
      if (pick.failure?.status === api.OFFLINE) return notifyFailure(pick.failure, retry);
      found.picks.set(agent, pick);
      this.#renderFound();
    });
  }

  #renderFound() {
    const { study, refusal } = this.#found;
    const options = (study?.moves ?? []).map((move) => this.#option(move, study));
    const lines = study ? this.#notes(study) : [];
    keepHeight(byId("answer"));
    byId("impossible").textContent = refusal ? reasonWords(refusal, this.rules.characters) : "";
    byId("options").replaceChildren(...options);
    byId("found").replaceChildren(...lines.map((line) => element("p", {}, line)));
  }

  #notes(study) {
    const bySquare = (obstacles) => words.placed(obstacles.map(({ source }) => source));
    const why = obstacleWords(study.obstacles, bySquare);
    return [why, this.#chancesWords(study), ...this.#agentsWords(study)].filter(Boolean);
  }

  #chancesWords({ moves, chances, judge }) {
    const { die } = this.#position;
    let moment = words.beforeThrow;
    if (moves.length) moment = words.afterBest;
    else if (die) moment = words.cannotUse(this.#mover.character, die);
    const each = this.rules.characters.map((name, player) => `${name} ${percent(chances[player])}`);
    return `${moment} ${each.join(", ")}. ${judgeWords(judge)}`;
  }

  // Why an agent's pick is not shown.
  #agentsWords({ moves, agents, with_memory: withMemory }) {
    if (!moves.length) return [];
    const { picks } = this.#found;
    const failed = [...picks.values()].filter(({ failure }) => failure);
    const lines = new Set(failed.map(({ failure }) => reasonWords(failure)));
    if (withMemory.length) lines.add(words.needHistory(withMemory.join(", ")));
    const awaited = agents.filter((agent) => !picks.has(agent));
    if (awaited.length) lines.add(words.awaited(awaited.join(", ")));
    return lines;
  }

  #option(move, { moves, agents: asked }) {
    const own = ({ chances }) => chances[move.player];
    const agents = asked.filter((agent) => this.#found.picks.get(agent)?.action === move.action);
    const squares = `${words.place(...move.source)} → ${words.place(...move.target)}`;
    const text = element("span", {}, squares + (move.captured === null ? "" : words.captures));
    if (agents.length) text.append(element("small", {}, words.playedBy(agents.join(", "))));
    const show = () => this.#board.trace([move]);
    const button = element(
      "button",
      { type: "button", onclick: show, onpointerenter: show },
      text,
      element("strong", {}, percent(own(move))),
    );
    button.classList.toggle("best", own(move) === Math.max(...moves.map(own)));
    return button;
  }
}

function dieChoice(face, checked) {
  const choice = element("input", {
    type: "radio",
    name: "die",
    value: face,
    checked,
    ariaLabel: face,
  });
  if (!face) choice.dataset.label = "noThrow";
  return element("label", {}, choice, face ? art(`die-${face}`) : element("span", {}, "?"));
}
