// The server's routes. A refusal is thrown, with its status; that is 0 if no answer came.

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw Object.assign(new Error(""), { status: 0 });
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(refusal.error), { status: response.status });
}

const json = async (path, options) => (await request(path, options)).json();

const post = (path, body) =>
  json(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

const gameUrl = (id) => `/api/games/${encodeURIComponent(id)}`;

export const recordUrl = (id) => `${gameUrl(id)}/record`;
export const setup = () => json("/api/setup");
export const newGame = (rules, seats) => post("/api/games", { rules, seats });
export const game = (id) => json(gameUrl(id));
export const step = (id, after, action) => post(`${gameUrl(id)}/step`, { after, action });
export const hint = (id) => json(`${gameUrl(id)}/hint`);
export const record = async (id) => (await request(recordUrl(id))).blob();
export const analysis = (file) => json("/api/analysis", { method: "POST", body: file });
