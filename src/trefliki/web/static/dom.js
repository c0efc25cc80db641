// Building the page. Text goes in as text nodes only, so no name can become markup.

import { translate } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const artUrl = (name) => `/art/${name}.svg`;
export const art = (name) => element("img", { src: artUrl(name), alt: "", draggable: false });

export function showPanel(name) {
  byId("panel").replaceChildren(byId(`${name}-panel`).content.cloneNode(true));
  byId("panel").className = name;
  translate();
}

export function notify(headline, detail = "") {
  byId("notice").replaceChildren(element("strong", {}, headline), detail);
  byId("notice").hidden = false;
  byId("notice").scrollIntoView({ block: "nearest" });
}

export function clearNotice() {
  byId("notice").hidden = true;
}
