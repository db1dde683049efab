// Runs first in each page on the phone. It reports errors, and reloads for a new version.
(() => {
  const POLL_MS = 1500, MAX_REPORTS = 50, MAX_TEXT = 500;
  const own = document.currentScript;
  const fetch = window.fetch.bind(window), later = window.setTimeout.bind(window);
  const beside = (name) => new URL(name, own.src).href;
  const told = new Set();

  function report(what) {
    const text = String(what).split(beside("..")).join("").slice(0, MAX_TEXT);
    if (told.has(text) || told.size >= MAX_REPORTS) return;
    told.add(text);
    fetch(beside("error"), { method: "POST", body: text }).catch(() => {});
  }

  addEventListener("error", (event) => {
    const file = event.filename === beside("..") ? "index.html" : event.filename;
    if (event.message) report(`${event.message} (${file}:${event.lineno})`);
  });
  addEventListener("unhandledrejection", (event) => report(event.reason));
  const logError = console.error;
  console.error = (...parts) => {
    logError.apply(console, parts);
    try {
      report(parts.join(" "));
    } catch {} // Not every object can be made into text.
  };

  async function follow() {
    try {
      const answer = document.hidden ? null : await fetch(beside("version"));
      if (answer && answer.ok && (await answer.text()) !== own.dataset.version) location.reload();
    } catch {} // Sharing has ended, or the Wi-Fi is gone. The game plays on.
    later(follow, POLL_MS);
  }
  if (window === top) follow();
  own.remove();
})();
