// Which view shows. It follows from the address, so a reload or the back button loses nothing.

import { AnalysisView, openWith } from "./analysis.js";
import * as api from "./api.js";
import { byId, ignoreDoubleTaps, ignoreHeldKeys } from "./dom.js";
import { GameView } from "./game.js";
import { fetchGame, findGame, isRemoved, restore } from "./games.js";
import {
  clearNotice,
  dismiss,
  isAgentsFault,
  newView,
  notifyFailure,
  renderNotice,
  reopen,
  waitFor,
} from "./notice.js";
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
    if (visit === visits) notifyFailure(failure, retry);
  }
}

// By the address's first word. Each fetches what its view needs, and returns what opens it.
const VIEWS = {
  "": () => () => new SetupView(setup, onRecord),

  study(text) {
    const position = positionIn(setup, text || FIRST_STUDY);
    if (!position) throw refusal("badAddress");
    return () => new StudyView(setup, position);
  },

  async record() {
    const report = await openedFile();
    return () => new AnalysisView(setup, report);
  },

  async resume() {
    const report = await openedFile();
    return () => new SetupView(setup, onRecord, report);
  },

  async game(id) {
    try {
      const game = await waitFor(fetchGame(checkedId(id)), () => words.waiting);
      return () => new GameView(setup, game);
    } catch (failure) {
      if (!isAgentsFault(failure)) throw failure;
      // Without its agent a game cannot go on as it was, but it can with somebody else.
      const open = await VIEWS.seats(id);
      return () => {
        notifyFailure(failure);
        return open();
      };
    }
  },

  async seats(id) {
    const { game, report } = await analysed(id);
    return () => new SetupView(setup, onRecord, report, game);
  },

  async analysis(id) {
    const { report } = await analysed(id);
    return () => new AnalysisView(setup, report, id);
  },
};

function checkedId(id) {
  if (!/^\w+$/.test(id)) throw refusal("badAddress");
  if (isRemoved(id)) {
    const bringBack = () => {
      restore(id);
      reopen();
    };
    throw { ...refusal("removed"), restore: bringBack };
  }
  return id;
}

// Version 0.2 left reports without `studies` in a tab's history.
async function openedFile() {
  const report = history.state?.report;
  if (!report) throw refusal("noFile");
  return report.studies ? report : waitFor(api.analysis(report.record), () => words.analysing);
}

async function analysed(id) {
  const game = await waitFor(findGame(checkedId(id)), () => words.waiting);
  const report = await waitFor(api.analysis(game.record), () => words.analysing);
  return { game, report };
}

async function prepare() {
  const [, kind, rest] = location.hash.match(/^#?([^=?]*)[=?]?(.*)$/);
  setup ??= await waitFor(api.setup(), () => words.waiting);
  if (!Object.hasOwn(VIEWS, kind)) throw refusal("badAddress");
  return VIEWS[kind](rest);
}

function failed(failure) {
  notifyFailure(failure, failure.status === api.OFFLINE ? reopen : null);
  return setup && new SetupView(setup, onRecord);
}

async function route() {
  const visit = ++visits;
  view?.close?.();
  api.abandon();
  newView();
  byId("panel").inert = true;
  const open = await prepare().catch((failure) => () => failed(failure));
  if (visit !== visits) return;

  byId("panel").inert = false;
  view = open();
  scrollTo(0, 0);
  byId("card").scrollTo(0, 0);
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
  dismiss();
  view?.focus?.();
};
addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  const isOpen = !document.querySelector("dialog[open]") && !byId("panel").inert;
  if (plain && isOpen && view?.press?.(event)) event.preventDefault();
});
addEventListener("hashchange", route);
history.scrollRestoration = "manual";
ignoreDoubleTaps();
ignoreHeldKeys();
translate();
route();
