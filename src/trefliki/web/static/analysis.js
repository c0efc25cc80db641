// Going through a game. At a mistake the board shows the position before it, with both moves.

import { Board } from "./board.js";
import { drawChart } from "./chart.js";
import { byId, element, showPanel } from "./dom.js";
import { moveWords, percent, points, throwWords, words } from "./words.js";

const MISTAKES_LISTED = 8;

export class AnalysisView {
  #board;
  #report;
  #worst;
  #moveCursor;

  constructor(setup, report) {
    showPanel("analysis");
    this.#board = new Board(setup, report.corners);
    this.#report = report;
    this.#worst = report.mistakes.slice(0, MISTAKES_LISTED);
    const show = (number) => this.#show(number);
    this.#moveCursor = drawChart(byId("chart"), report, this.#board, this.#worst, show);
    const slider = byId("moment");
    slider.max = report.throws.length;
    slider.value = slider.max;
    slider.oninput = () => show(slider.valueAsNumber);
    byId("earlier").onclick = () => show(slider.valueAsNumber - 1);
    byId("later").onclick = () => show(slider.valueAsNumber + 1);
    this.render();
    slider.focus({ preventScroll: true });
  }

  render() {
    byId("judge").textContent = this.#report.judge === "perfect" ? words.exact : words.estimated;
    byId("mistakes-title").textContent = this.#worst.length ? words.mistakes : words.noMistakes;
    byId("mistakes").replaceChildren(...this.#worst.map((mistake) => this.#button(mistake)));
    this.#show(byId("moment").valueAsNumber);
  }

  #show(wanted) {
    const board = this.#board;
    const { throws, pawns, mistakes, names } = this.#report;
    const number = Math.max(0, Math.min(wanted, throws.length));
    const thrown = throws[number - 1];
    const mistake = mistakes.find((other) => other.throw === number);
    byId("moment").value = number;
    this.#moveCursor(number);
    board.place(pawns[mistake ? number - 1 : number]);
    board.showDie(thrown?.die, thrown?.player ?? 0);
    board.trace([thrown, mistake && { ...mistake.better, better: true }].filter(Boolean));
    const caption = thrown && `${number}. ${throwWords(thrown, board.characters)}`;
    const advice = mistake ? [this.#advice(mistake)] : [];
    byId("caption").replaceChildren(caption ?? words.beforeStart, ...advice);
    byId("verdict").replaceChildren(...names.map((_, player) => this.#row(player, number)));
  }

  #advice({ better }) {
    return element("em", {}, words.better(moveWords(better, this.#board.characters)));
  }

  #row(player, number) {
    const { names, chances, luck, given_away: givenAway, winner } = this.#report;
    const name = element("span", {}, names[player] + (player === winner ? " ★" : ""));
    const title = element("div", {}, this.#board.figure(player), name);
    title.firstChild.alt = this.#board.characters[player];
    const figures = [
      percent(chances[number][player]),
      points(luck[player], "exceptZero"),
      points(givenAway[player]),
    ];
    const cells = figures.map((figure) => element("td", {}, figure));
    return element("tr", {}, element("th", { scope: "row" }, title), ...cells);
  }

  #button(mistake) {
    const played = this.#report.throws[mistake.throw - 1];
    const text = element("span", {}, throwWords(played, this.#board.characters));
    text.append(this.#advice(mistake));
    const onclick = () => {
      this.#show(mistake.throw);
      byId("board").scrollIntoView({ block: "nearest" });
    };
    const cost = element("strong", {}, points(-mistake.cost));
    return element("button", { onclick }, this.#board.figure(played.player), text, cost);
  }
}
