// Building the page. Text goes in as text nodes only, so no name can become markup.

import { translate } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A link that has nowhere to go is hidden.
export function linkTo(link, address) {
  link.hidden = !address;
  link.href = address ?? "#";
}

// Whatever is written is laid out anew, and in a live region read aloud, changed or not.
export function write(part, text) {
  if (part.textContent !== text) part.textContent = text;
}

// A box grows to hold its text. This keeps it from shrinking again, so that the controls below it
// do not slide to and fro under a finger.
export function keepHeight(box) {
  box.style.minHeight = `${box.getBoundingClientRect().height}px`;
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

const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PX = 24;

// The second half of a double tap must not land on whatever has taken the first one's place.
export function ignoreDoubleTaps() {
  let last = { timeStamp: -Infinity };
  let byFinger = false;
  addEventListener("pointerdown", (event) => (byFinger = event.pointerType === "touch"), true);
  const onClick = (event) => {
    const control = event.target.closest("button, a");
    if (!event.isTrusted || !event.detail || !control) return;
    const { clientX: x, clientY: y, timeStamp } = event;
    const isNear = Math.hypot(x - last.x, y - last.y) < DOUBLE_TAP_PX;
    const isSoon = timeStamp - last.timeStamp < DOUBLE_TAP_MS;
    const isSecond = isNear && isSoon && (byFinger || event.detail > 1);
    if (isSecond && control !== last.control) swallow(event);
    else last = { x, y, timeStamp, control };
  };
  addEventListener("click", onClick, true);
}

// A key that is held down would press each control in turn as the focus moves on, and between
// them Space would scroll the game out of view.
export function ignoreHeldKeys() {
  const onKey = (event) => {
    const presses = event.key === "Enter" || (event.key === " " && !event.target.closest("input"));
    if (event.repeat && presses) swallow(event);
  };
  addEventListener("keydown", onKey, true);
}

function swallow(event) {
  event.stopPropagation();
  event.preventDefault();
}
