// Waits, failures and news. A notice is a function of the language, so it follows a switch.

import { GONE, OFFLINE, TOO_LARGE, answers } from "./api.js";
import { byId, write } from "./dom.js";
import { words } from "./words.js";

const NOTICED_MS = 600;
const LONG_MS = 10_000;
const news = new Map(); // It shows whenever there is no wait or failure to show.
let shown = null;
let era = 0;

export function renderNotice() {
  const sayings = shown ? [shown.say] : [...news.values()];
  const text = sayings.map((say) => say()).join(" ");
  byId("notice").hidden = !text;
  write(byId("notice-text"), text);
  byId("notice").classList.toggle("wait", Boolean(shown?.wait));
  offer(byId("retry"), shown?.retry);
  offer(byId("reseat"), shown?.reseat);
  offer(byId("restore"), shown?.restore);
  byId("dismiss").hidden = Boolean(shown?.wait);
}

// Taking a way on ends the notice. If that fails too, there will be a new one.
function offer(button, wayOn) {
  button.hidden = !wayOn;
  button.onclick = () => {
    clearNotice();
    wayOn();
  };
}

function notify(say, more = {}) {
  shown = { say, ...more };
  renderNotice();
}

export function clearNotice() {
  shown = null;
  renderNotice();
}

// Something has happened that nobody asked for. Of each topic the latest is said.
export function announce(topic, say) {
  news.set(topic, say);
  renderNotice();
}

export function clearNews() {
  news.clear();
  renderNotice();
}

export function dismiss() {
  if (shown) clearNotice();
  else clearNews();
}

answers.addEventListener("answer", () => {
  if (shown?.isOffline) clearNotice();
});

// What was asked for in an earlier view has nothing more to say.
export function newView() {
  era += 1;
  clearNews();
  clearNotice();
}

export const reopen = () => dispatchEvent(new Event("hashchange"));

// Shows what is being waited for, unless it comes at once. A long wait gets a way on.
export async function waitFor(promise, say, retry = reopen, reseat = null) {
  const wait = {}; // Tells this wait's notices from all others.
  const began = era;
  const after = (ms, ...notice) => setTimeout(() => began === era && notify(...notice), ms);
  const timers = [
    after(NOTICED_MS, say, { wait }),
    after(LONG_MS, () => `${say()} ${words.takesLong}`, { wait, retry, reseat }),
  ];
  try {
    return await promise;
  } finally {
    timers.forEach(clearTimeout);
    if (shown?.wait === wait) clearNotice();
  }
}

export function reasonWords({ status, reason, values }, names = []) {
  const byStatus = { [OFFLINE]: "offline", [GONE]: "gone", [TOO_LARGE]: "tooLarge" }[status];
  const said = words.reasons[reason] ?? words.reasons[byStatus ?? "refused"];
  return typeof said === "function" ? said(values, names) : said;
}

export const isAgentsFault = (failure) => failure.values?.agent !== undefined;

// `reseat` is offered only where an agent is at fault.
export function notifyFailure(failure, retry, reseat) {
  if (failure.status === undefined) reportError(failure);
  notify(() => reasonWords(failure), {
    retry,
    reseat: isAgentsFault(failure) && reseat,
    restore: failure.restore,
    isOffline: failure.status === OFFLINE,
  });
}
