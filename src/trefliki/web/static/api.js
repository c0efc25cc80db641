// The server's routes. A refusal is thrown with its reason, and its status: 0 if no answer came.

// It has an `answer` event whenever the server is heard from.
export const answers = new EventTarget();

let wanted = new AbortController();

// Cancels every request under way. A browser has few connections, and a slow agent holds one.
export function abandon() {
  wanted.abort();
  wanted = new AbortController();
}

async function json(path, options) {
  const failure = (status, more) => Object.assign(new Error(path), { status }, more);
  const response = await fetch(path, { ...options, signal: wanted.signal }).catch(() => null);
  if (!response) throw failure(OFFLINE);
  answers.dispatchEvent(new Event("answer"));

  const answer = await response.json().catch(() => null);
  if (!response.ok) throw failure(response.status, answer);
  if (!answer) throw failure(OFFLINE);
  return answer;
}

const post = (path, body) =>
  json(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

const gameUrl = (id) => `/api/games/${encodeURIComponent(id)}`;

export const OFFLINE = 0;
export const GONE = 404;
export const STALE = 409;
export const TOO_LARGE = 413;

export const setup = () => json("/api/setup");
export const offer = (rules) => post("/api/offer", { rules });
export const newGame = (rules, seats) => post("/api/games", { rules, seats });
export const resume = (record, seats, id) => post("/api/resume", { record, seats, id });
export const game = (id) => json(gameUrl(id));
export const step = ({ id, step, checksum }, action) =>
  post(`${gameUrl(id)}/step`, { after: step, checksum, action });
export const hint = (id) => json(`${gameUrl(id)}/hint`);
export const analysis = (file) => json("/api/analysis", { method: "POST", body: file });
export const study = (position) => post("/api/study", position);
export const pick = (position, agent) => post("/api/study/pick", { ...position, agent });
