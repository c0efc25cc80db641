// The games that this browser keeps, as they are listed beside the set-up.

import { byId, element } from "./dom.js";
import { keptGames, remove } from "./games.js";
import { titlesOf, words } from "./words.js";

export function renderGameLists() {
  for (const kind of ["unfinished", "finished"]) {
    const rows = keptGames(kind).map(gameRow);
    byId(kind).replaceChildren(...rows);
    byId(kind).closest("section").hidden = !rows.length;
  }
}

function gameRow(game) {
  const titles = titlesOf(game);
  const isOver = game.winner !== null;
  const gist = isOver ? words.wins(titles[game.winner]) : words.afterThrows(game.throws);
  const details = [gist, dateWords(game)].filter(Boolean).join(" · ");
  const names = titles.join(", ");

  const link = element(
    "a",
    { className: "button", href: `#${isOver ? "analysis" : "game"}=${game.id}` },
    element("span", {}, isOver ? names : words.playOn(names)),
    element("small", {}, details),
  );
  const onclick = () => askToRemove(game.id, `${names} · ${details}`);
  const cross = element("button", { type: "button", ariaLabel: words.remove, onclick }, "×");
  return element("div", { className: "kept" }, link, cross);
}

// Version 0.2 kept no dates.
function dateWords({ date }) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  return date && new Date(date).toLocaleString(words.code, style);
}

function askToRemove(id, description) {
  byId("to-remove").textContent = description;
  byId("remove").onclick = () => {
    remove(id);
    renderGameLists();
  };
  byId("removing").showModal();
}
