// Values kept between visits. The game still runs where the browser refuses to keep them.

export function load(key, fallback) {
  try {
    const value = JSON.parse(localStorage.getItem(key));
    return value !== null && typeof value === typeof fallback ? value : fallback;
  } catch {
    return fallback;
  }
}

export function save(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // Private windows and embedded pages may have no storage.
  }
}
