// Values kept between visits. The game still runs where the browser refuses to keep them.

let prefix = "";

/** Keeps this game's values apart from those of other games on the same site. */
export function nameSaves(title) {
  prefix = `${title}: `;
}

export function load(key, fallback = null) {
  try {
    const value = JSON.parse(localStorage.getItem(prefix + key));
    return value !== null && (fallback === null || typeof value === typeof fallback) ? value : fallback;
  } catch {
    return fallback;
  }
}

export function save(key, value) {
  try {
    localStorage.setItem(prefix + key, JSON.stringify(value));
  } catch {
    // Private windows and embedded pages may have no storage.
  }
}
