// What outlives a reload. A browser that forbids storage keeps it for as long as the page lasts.

const fallback = new Map();

export function recall(key) {
  try {
    return fallback.get(key) ?? localStorage.getItem(`trefliki.${key}`);
  } catch {
    return null;
  }
}

// Returns whether it was stored.
export function remember(key, value) {
  try {
    localStorage.setItem(`trefliki.${key}`, value);
    fallback.delete(key);
    return true;
  } catch {
    fallback.set(key, String(value));
    return false;
  }
}

export function recallJson(key) {
  try {
    return JSON.parse(recall(key));
  } catch {
    return null;
  }
}

export const rememberJson = (key, value) => remember(key, JSON.stringify(value));
