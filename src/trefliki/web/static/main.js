// Which view shows. It follows from the address, so a reload or the back button loses nothing.

import { AnalysisView } from "./analysis.js";
import * as api from "./api.js";
import { byId, clearNotice, element, notify } from "./dom.js";
import { GameView } from "./game.js";
import { SetupView } from "./setup.js";
import { switchLanguage, translate, words } from "./words.js";

let setup;
let view;
let visits = 0;

function onFailure(failure, headline = words.refused) {
  if (failure.status === 0) notify(words.offline);
  else if (failure.status === 404) notify(words.gone);
  else notify(headline, failure.message);
}

async function onRecord(file) {
  const visit = visits;
  notify(words.analysing);
  try {
    const report = await api.analysis(file);
    if (visit !== visits) return;
    history.pushState({ report }, "", "#record");
    route();
  } catch (failure) {
    onFailure(failure, words.badRecord);
  }
}

function setupView() {
  const onGame = (id) => (location.hash = `game=${id}`);
  return new SetupView(setup, { onGame, onRecord, onFailure });
}

// Fetches what the address needs, and returns the function that opens its view.
async function prepare() {
  const [kind, id] = location.hash.slice(1).split("=");
  setup ??= await api.setup();
  if (kind === "game") {
    const game = await api.game(id);
    return () => new GameView(setup, game, { onFailure });
  }
  if (kind === "analysis") notify(words.analysing);
  const report =
    kind === "analysis" ? await api.analysis(await api.record(id)) : history.state?.report;
  return report ? () => new AnalysisView(setup, report) : setupView;
}

async function route() {
  const visit = ++visits;
  view?.close?.();
  byId("panel").inert = true;
  try {
    const open = await prepare();
    if (visit !== visits) return;
    byId("panel").inert = false;
    clearNotice();
    view = open();
    scrollTo(0, 0);
  } catch (failure) {
    if (visit !== visits) return;
    byId("panel").inert = false;
    if (setup) view = setupView();
    onFailure(failure);
  }
}

byId("language").onclick = () => {
  switchLanguage();
  translate();
  view?.render();
};
byId("open-rules").onclick = () => {
  const items = words.ruleList.map((rule) => element("li", {}, rule));
  byId("rules").querySelector("ol").replaceChildren(...items);
  byId("rules").showModal();
  byId("rules").scrollTop = 0;
};
addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (plain && !byId("rules").open) view?.press?.(event.key);
});
addEventListener("hashchange", route);
translate();
route();
