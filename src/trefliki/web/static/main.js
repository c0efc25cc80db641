// Which view shows. It follows from the address, so a reload or the back button loses nothing.

import { AnalysisView, openWith } from "./analysis.js";
import * as api from "./api.js";
import { byId, ignoreDoubleTaps } from "./dom.js";
import { GameView } from "./game.js";
import { fetchGame, keptGame } from "./games.js";
import { clearNotice, newView, notifyFailure, renderNotice, reopen, waitFor } from "./notice.js";
import { positionIn } from "./position.js";
import { showRules } from "./rules.js";
import { SetupView } from "./setup.js";
import { FIRST_STUDY, StudyView } from "./study.js";
import { switchLanguage, translate, words } from "./words.js";

let setup;
let view;
let visits = 0;

const refusal = (reason) => ({ status: 400, reason });

async function onRecord(file) {
  const visit = visits;
  clearNotice();
  try {
    const report = await waitFor(
      api.analysis(file),
      () => words.analysing,
      () => onRecord(file),
    );
    if (visit === visits) openWith(report, "#record");
  } catch (failure) {
    const retry = failure.status === api.OFFLINE ? () => onRecord(file) : null;
    if (visit === visits) notifyFailure(failure, retry, "notRecord");
  }
}

// Fetches what the address needs, and returns the function that opens its view.
async function prepare() {
  const [, kind, rest] = location.hash.match(/^#?([^=?]*)[=?]?(.*)$/);
  setup ??= await waitFor(api.setup(), () => words.waiting);
  if (!kind) return () => new SetupView(setup, onRecord);
  if (kind === "study") {
    const position = positionIn(setup, rest || FIRST_STUDY);
    if (position) return () => new StudyView(setup, position);
  } else if (kind === "record" || kind === "resume") {
    const report = history.state?.report;
    if (!report) throw refusal("noFile");
    return () =>
      kind === "record" ? new AnalysisView(setup, report) : new SetupView(setup, onRecord, report);
  } else if (kind === "game" && /^\w+$/.test(rest)) {
    const game = await waitFor(fetchGame(rest), () => words.waiting);
    return () => new GameView(setup, game);
  } else if (kind === "analysis" && /^\w+$/.test(rest)) {
    const analysed = recordOf(rest).then(api.analysis);
    const report = await waitFor(analysed, () => words.analysing);
    return () => new AnalysisView(setup, report, rest);
  }
  throw refusal("badAddress");
}

const recordOf = async (id) =>
  (await api.game(id).catch((failure) => keptGame(id) ?? Promise.reject(failure))).record;

async function route() {
  const visit = ++visits;
  view?.close?.();
  newView();
  byId("panel").inert = true;
  const opening = await prepare().then(
    (open) => ({ open }),
    (failure) => ({ failure }),
  );
  if (visit !== visits) return;
  byId("panel").inert = false;
  scrollTo(0, 0);
  const { open, failure } = opening;
  if (open) return void (view = open());
  // Without its agent a game cannot go on as it was, but it can with somebody else in that seat.
  const stranded = failure.values?.agent !== undefined || failure.reason === "noTable";
  const record = stranded && keptGame(location.hash.split("=")[1])?.record;
  const report = record && (await api.analysis(record).catch(() => null));
  if (visit !== visits) return;
  if (setup) view = new SetupView(setup, onRecord, report || undefined);
  notifyFailure(failure, failure.status === api.OFFLINE ? reopen : null);
}

byId("language").onclick = () => {
  switchLanguage();
  translate();
  renderNotice();
  view?.render();
  view?.focus?.();
};
byId("new-game").onclick = (event) => {
  if (!view?.isRunning) return;
  event.preventDefault();
  byId("leaving").showModal();
};
byId("leave").onclick = () => (location.hash = "");
byId("open-rules").onclick = () => showRules(setup, view?.rules);
byId("rules").onclose = byId("leaving").onclose = () => view?.focus?.();
byId("dismiss").onclick = () => {
  clearNotice();
  view?.focus?.();
};
addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  const isOpen = !document.querySelector("dialog[open]") && !byId("panel").inert;
  if (plain && isOpen && view?.press?.(event)) event.preventDefault();
});
addEventListener("hashchange", route);
ignoreDoubleTaps();
translate();
route();
