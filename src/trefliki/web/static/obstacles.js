// Wording the server's reasons why pawns cannot move.

import { throwWords, words } from "./words.js";

const isHouseRule = ({ reason }) => Object.hasOwn(words.options, reason);

const byRank = (obstacles) => words.ranked(obstacles.map(({ pawn }) => pawn));

// A sentence for each reason. `name` words the pawns that share one.
export function obstacleWords(obstacles, name = byRank) {
  const houseRulesFirst = obstacles.toSorted((one, other) => isHouseRule(other) - isHouseRule(one));
  const sentences = houseRulesFirst.map((obstacle) => {
    const { reason } = obstacle;
    if (isHouseRule(obstacle)) return words.houseRule(words.options[reason]);
    const alike = obstacles.filter((other) => other.reason === reason);
    return words.obstacles[reason](name(alike));
  });
  return [...new Set(sentences)].join(" ");
}

// A throw that has been played, with the reason if it moved nothing or a house rule chose its move.
export function explainedWords(thrown, titles) {
  const { action, obstacles } = thrown;
  const telling = action === null ? obstacles : obstacles.filter(isHouseRule);
  const gist = throwWords(thrown, titles);
  return telling.length ? `${gist}. ${obstacleWords(telling)}` : gist;
}
