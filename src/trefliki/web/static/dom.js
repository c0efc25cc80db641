// Building the page. Text goes in as text nodes only, so no name can become markup.

import { translate } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const artUrl = (name) => `/art/${name}.svg`;

// Once shown, a picture is kept, so that the page stays whole while the server is away.
const pictures = new Map();

export function art(name) {
  if (!pictures.has(name)) {
    pictures.set(name, element("img", { src: artUrl(name), alt: "", draggable: false }));
  }
  return pictures.get(name).cloneNode();
}

export function showPanel(name) {
  byId("panel").replaceChildren(byId(`${name}-panel`).content.cloneNode(true));
  byId("panel").className = name;
  translate();
}

// From the page's own copy, so it needs no server.
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The second half of a double tap must not land on whatever has taken the first one's place.
export function ignoreDoubleTaps() {
  let last = { timeStamp: -Infinity };
  let byFinger = false;
  addEventListener("pointerdown", (event) => (byFinger = event.pointerType === "touch"), true);
  const onClick = (event) => {
    if (!event.isTrusted || !event.detail || !event.target.closest("#actions")) return;
    const near = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < 24;
    const again = near && event.timeStamp - last.timeStamp < 350 && (byFinger || event.detail > 1);
    if (!again || event.target === last.target) last = event;
    else swallow(event);
  };
  addEventListener("click", onClick, true);
}

function swallow(event) {
  event.stopPropagation();
  event.preventDefault();
}
