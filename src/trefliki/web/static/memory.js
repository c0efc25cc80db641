// Small preferences that outlive a reload. A browser that forbids storage just forgets them.

export function recall(key) {
  try {
    return localStorage.getItem(`trefliki.${key}`);
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(`trefliki.${key}`, value);
  } catch {
    // The preference then lasts as long as the page.
  }
}
