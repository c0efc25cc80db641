// Going through a game. The board and the chances both show the moment after a throw and its move.

import { Board } from "./board.js";
import { drawChart } from "./chart.js";
import { byId, download, element, keepHeight, linkTo, showPanel } from "./dom.js";
import { reopen } from "./notice.js";
import { explainedWords } from "./obstacles.js";
import { rulesWords } from "./rules.js";
import { judgeWords, moveWords, percent, points, titlesOf, words } from "./words.js";

const MISTAKES_MARKED = 3; // For each player.
const SETTLED_MS = 250;

export class AnalysisView {
  #setup;
  #board;
  #report;
  #moveCursor;
  #noting;

  // `gameId` is that of a game that was played here.
  constructor(setup, report, gameId) {
    showPanel("analysis");
    this.#setup = setup;
    this.#board = new Board(setup, report.corners);
    this.#report = report;
    const show = (number) => this.#show(number);
    const marked = report.names.flatMap((_, player) =>
      this.#mistakesOf(player).slice(0, MISTAKES_MARKED),
    );
    this.#moveCursor = drawChart(byId("chart"), report, this.#board, marked, show);
    const slider = byId("moment");
    slider.max = report.throws.length;
    slider.value = history.state?.moment ?? slider.max;
    slider.oninput = () => show(slider.valueAsNumber);
    byId("earlier").onclick = () => show(slider.valueAsNumber - 1);
    byId("later").onclick = () => show(slider.valueAsNumber + 1);
    byId("save").onclick = () => download("trefliki-game.json", report.record);
    byId("save-analysis").onclick = () => download("trefliki-analysis.json", report.saved);
    linkTo(byId("back"), gameId && `#game=${gameId}`);
    linkTo(byId("study-end"), report.study_end);
    byId("play-on").hidden = Boolean(gameId) || report.winner !== null;
    byId("play-on").onclick = () => openWith(report, "#resume");
    this.render();
    this.focus();
  }

  get rules() {
    return this.#report.rules;
  }

  close() {
    clearTimeout(this.#noting);
  }

  focus() {
    byId("moment").focus({ preventScroll: true });
  }

  press({ key, target }) {
    const button =
      !target.closest("input") && { ArrowLeft: byId("earlier"), ArrowRight: byId("later") }[key];
    if (button) button.click();
    return Boolean(button);
  }

  render() {
    const { judge, winner, rules, names } = this.#report;
    const result = winner === null ? words.unfinished : words.wins(this.#titles[winner]);
    byId("in-force").textContent = `${result} ${rulesWords(this.#setup, rules)}`;
    byId("judge").textContent = `${words.figures} ${judgeWords(judge)}`;
    const open = [...byId("mistakes").children].map((list) => list.open);
    byId("mistakes").replaceChildren(
      ...names.map((_, player) => this.#list(player, open[player] ?? player === this.#firstPerson)),
    );
    this.#show(byId("moment").valueAsNumber);
  }

  get #titles() {
    return titlesOf(this.#report);
  }

  get #firstPerson() {
    return Math.max(
      0,
      this.#report.names.findIndex((name) => !this.#setup.agents.includes(name)),
    );
  }

  #mistakesOf(player) {
    return this.#report.mistakes.filter(({ better }) => better.player === player);
  }

  #show(wanted) {
    const board = this.#board;
    const { throws, pawns, studies, mistakes, names } = this.#report;
    const number = Math.max(0, Math.min(wanted, throws.length));
    const thrown = throws[number - 1];
    const mistake = mistakes.find((other) => other.throw === number);
    byId("moment").value = number;
    this.#moveCursor(number);
    board.place(pawns[number]);
    board.showDie(thrown?.die, thrown?.player ?? 0);
    board.trace([thrown, mistake && { ...mistake.better, better: true }].filter(Boolean));
    const advice = mistake ? [this.#advice(mistake, words.cost(points(mistake.cost)))] : [];
    keepHeight(byId("caption"));
    byId("caption").replaceChildren(
      thrown ? this.#throwWords(number) : words.beforeStart,
      ...advice,
    );
    byId("verdict").replaceChildren(...names.map((_, player) => this.#row(player, number)));
    linkTo(byId("study"), studies[number]);
    byId("study").textContent = thrown ? words.studyThrow : words.studyThis;
    this.#note(number);
  }

  // For a reload. Browsers limit how often the history may change, so a drag waits for its end.
  #note(moment) {
    const note = () => history.replaceState({ ...history.state, moment }, "");
    if (!this.#noting) note();
    clearTimeout(this.#noting);
    this.#noting = setTimeout(() => {
      this.#noting = null;
      note();
    }, SETTLED_MS);
  }

  #throwWords(number) {
    const thrown = this.#report.throws[number - 1];
    return `${words.throwNumber(number)} ${explainedWords(thrown, this.#titles)}`;
  }

  #advice({ better }, more = "") {
    return element("em", {}, `${words.better(moveWords(better, this.#titles))} ${more}`);
  }

  #row(player, number) {
    const { chances, luck, given_away: givenAway, winner } = this.#report;
    const name = element("span", {}, this.#titles[player] + (player === winner ? " ★" : ""));
    const title = element("div", {}, this.#board.figure(player), name);
    const figures = [
      percent(chances[number][player]),
      points(luck[player], "exceptZero"),
      points(givenAway[player]),
    ];
    const cells = figures.map((figure) => element("td", {}, figure));
    return element("tr", {}, element("th", { scope: "row" }, title), ...cells);
  }

  #list(player, open) {
    const mistakes = this.#mistakesOf(player);
    const title = element("summary", {}, words.mistakesOf(this.#titles[player], mistakes.length));
    return element("details", { open }, title, ...mistakes.map((mistake) => this.#button(mistake)));
  }

  #button(mistake) {
    const text = element("span", {}, this.#throwWords(mistake.throw), this.#advice(mistake));
    const onclick = () => {
      this.#show(mistake.throw);
      byId("board").scrollIntoView({ block: "nearest" });
    };
    const cost = element("strong", {}, points(-mistake.cost));
    return element("button", { onclick }, this.#board.figure(mistake.better.player), text, cost);
  }
}

// A record from a file has no address of its own, so it goes with the page's history entry.
export function openWith(report, address) {
  history.pushState({ report }, "", address);
  reopen();
}
