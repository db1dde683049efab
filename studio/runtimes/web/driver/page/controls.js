// What the play-test may press on a page: its buttons, and the keys that it names.

const STARTS = /\b(play|start|begin|new game|continue|go|launch|enter|easy|normal|ok|ready)\b|[▶►]/i;
const LEADS_AWAY = /how to|help|option|setting|credit|about|quit|exit|reset|restart|mute|sound|music|pause/i;
const NAMES_A_KEY = /press\W+(\w|enter|space)(?: ?bar)?\W+to (start|play|begin)/gi;
const BUTTONS = "button, a[href], [role=button], [onclick], input:is([type=button], [type=submit])";
const MAX_ELEMENTS = 3000;
const MAX_TARGETS = 3;

/** The middle of an element as parts of the screen, if a click there would reach it. */
function reach(element) {
  const box = element.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  if (box.width < 4 || box.height < 4 || element.disabled) return null;
  if (!element.contains(document.elementFromPoint(x, y))) return null;
  return [x / innerWidth, y / innerHeight];
}

function isClickable(element) {
  const link = element.closest("a[href]");
  if (link && link.origin !== location.origin && link.protocol !== "javascript:") return false;
  if (element.matches(BUTTONS) || element.onclick) return true;
  const points = (each) => getComputedStyle(each).cursor === "pointer";
  return points(element) && !points(element.parentElement);
}

function findControls() {
  const buttons = [...document.querySelectorAll("body *")]
    .slice(0, MAX_ELEMENTS)
    .filter(isClickable)
    .map((element) => ({
      label: String(element.innerText || element.value || element.ariaLabel || element.id).trim(),
      at: reach(element),
    }))
    .filter(({ label, at }) => at && (label.length > 40 || !LEADS_AWAY.test(label)))
    .map(({ label, at }) => ({ label: label.slice(0, 200).toWellFormed(), at }))
    .map((button) => ({ ...button, sure: STARTS.test(button.label) }));
  const named = (document.body?.innerText ?? "").matchAll(NAMES_A_KEY);
  return {
    starts: buttons
      .filter(({ sure }) => sure || buttons.length === 1)
      .sort((a, b) => a.label.length - b.label.length)
      .slice(0, 10),
    targets: buttons.slice(0, MAX_TARGETS).map(({ at }) => at),
    keys: [...named].slice(0, 2).map((found) => found[1]),
  };
}
