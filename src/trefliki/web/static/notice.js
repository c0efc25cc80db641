// Waits and failures. A notice is a function of the language, so it follows a switch.

import { GONE, OFFLINE, TOO_LARGE, answers } from "./api.js";
import { byId } from "./dom.js";
import { words } from "./words.js";

const NOTICED_MS = 600;
const LONG_MS = 10_000;
let shown = null;
let era = 0;

export function renderNotice() {
  byId("notice").hidden = !shown;
  if (!shown) return;
  byId("notice-text").textContent = shown.say();
  byId("notice").classList.toggle("wait", Boolean(shown.wait));
  offer(byId("retry"), shown.retry);
  offer(byId("reseat"), shown.reseat);
  byId("dismiss").hidden = Boolean(shown.wait);
}

// Taking a way on ends the notice. If that fails too, there will be a new one.
function offer(button, wayOn) {
  button.hidden = !wayOn;
  button.onclick = () => {
    clearNotice();
    wayOn();
  };
}

export function notify(say, more = {}) {
  shown = { say, ...more };
  renderNotice();
}

export function clearNotice() {
  shown = null;
  renderNotice();
}

answers.addEventListener("answer", () => {
  if (shown?.isOffline) clearNotice();
});

// What was asked for in an earlier view has nothing more to say.
export function newView() {
  era += 1;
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
    isOffline: failure.status === OFFLINE,
  });
}
