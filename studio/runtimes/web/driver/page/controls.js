// What the play-test can read and press on a page: its lines of text, buttons and text fields.

const BUTTONS = `button, a[href], summary, label, [role=button], [onclick], tw-link, [draggable=true],
  input:is([type=button], [type=submit], [type=image], [type=radio], [type=checkbox])`;
const FIELDS = "textarea, input:is(:not([type]), [type=text], [type=search], [type=number])";
const MAX_ELEMENTS = 3000;
const MAX_CONTROLS = 60;
const MAX_LINES = 200;

const listenedTo = new WeakSet();
beforeCalls(EventTarget.prototype, ["addEventListener"], (target, [type]) => {
  if (target instanceof Element && /^(click|mousedown|pointerdown)$/.test(type)) listenedTo.add(target);
});

// Webpack covers a working game with its warnings. Its errors reach the studio by other ways.
const noOverlay = new CSSStyleSheet();
noOverlay.replaceSync("#webpack-dev-server-client-overlay { display: none !important }");
document.adoptedStyleSheets.push(noOverlay);

const shortened = (text) => squeeze(text).slice(0, 200).toWellFormed();
const asParts = ([x, y]) => [x / innerWidth, y / innerHeight].map((part) => Math.max(0, Math.min(part, 1)));

function isClickable(element) {
  if (element.disabled || element.matches("html, body, canvas, iframe")) return false;
  const link = element.closest("a[href]");
  if (link && link.protocol !== "javascript:" && (link.origin !== location.origin || link.target === "_blank")) return false;
  if (element.matches(BUTTONS) || element.onclick) return true;
  if (listenedTo.has(element) && !element.querySelector(`${BUTTONS}, canvas`)) return true;
  const points = (each) => each && getComputedStyle(each).cursor === "pointer";
  return points(element) && !points(element.parentElement);
}

/** Whether a click would reach an element, now or once it has been scrolled to. */
function isWithinReach(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  if (width < 4 || height < 4 || !isShown(element)) return false;
  if (middleOf(element)) return true;
  const scrolls = (each) => each.scrollHeight > each.clientHeight + 4 && /auto|scroll/.test(getComputedStyle(each).overflowY);
  for (let each = element.parentElement; each; each = each.parentElement) {
    if (scrolls(each) && y + height / 2 > each.getBoundingClientRect().bottom) return true;
  }
  const isBelow = y + height / 2 >= innerHeight && y < document.documentElement.scrollHeight - scrollY;
  return isBelow && x >= 0 && x < innerWidth;
}

function controlElements() {
  const elements = elementsIn(document).take(MAX_ELEMENTS);
  const wanted = elements.filter((each) => (each.matches(FIELDS) ? !each.disabled && !each.readOnly : isClickable(each)));
  return [...wanted.filter(isWithinReach).take(MAX_CONTROLS)];
}

/** Lists the page's controls, and then the texts on its canvases, any of which may be a button. */
function findControls() {
  const inPage = controlElements().map((element, index) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const name = `${element.id} ${element.getAttribute("class") ?? ""}`.replace(/([a-z])([A-Z])|[-_]/g, "$1 $2");
    const labels = labelsOf(element).map(shortened);
    return {
      kind: element.matches(FIELDS) ? "field" : element.draggable && !element.matches("a, img") ? "piece" : "button",
      label: labels.find((label) => /[\p{L}\d▶►]/u.test(label)) ?? shortened(name),
      at: asParts([x + width / 2, y + height / 2]),
      index,
    };
  });
  const drawn = new Map(drawnTexts().map(({ text, x, y }) => [shortened(text), asParts([x, y])]));
  return [...inPage, ...[...drawn].slice(-MAX_CONTROLS).map(([label, at]) => ({ kind: "drawn", label, at }))];
}

/** Scrolls to one of `findControls` if need be, and gives its place. */
function revealControl(index) {
  const element = controlElements()[index];
  const place = element && (middleOf(element) ?? scrollTo(element));
  return place ? asParts(place) : null;
}

/** Undoes what a key or a click does to any page: Space scrolls it, or presses the focused button. */
function restPage(top) {
  if (document.activeElement?.matches(BUTTONS)) document.activeElement.blur();
  if (top !== null) document.scrollingElement?.scrollTo({ top, behavior: "instant" });
}

function* shownTextNodes() {
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  for (let left = MAX_ELEMENTS, node; left > 0 && (node = walker.nextNode()); left--) {
    if (node.data.trim() && node.parentElement && isShown(node.parentElement)) yield node;
  }
}

function readLines() {
  const blocks = new Map(); // "Press <b>Enter</b> to start" is one line.
  for (const node of shownTextNodes()) {
    let block = node.parentElement;
    while (block.parentElement && block.matches("b, i, em, strong, kbd, code, span")) block = block.parentElement;
    blocks.set(block, `${blocks.get(block) ?? ""} ${node.data}`);
  }
  const lines = new Set([...blocks.values(), ...drawnTexts().map(({ text }) => text)].map(shortened));
  return [...lines].slice(-MAX_LINES);
}

/** Reading drawn text paints the canvas, so it is left out where the game's state says enough. */
function readScreen(withText) {
  return {
    lines: withText ? readLines() : [],
    hasCanvas: largestCanvas() !== null,
    isLocked: pointer.lockedTo !== null,
    scroll: document.scrollingElement?.scrollHeight > innerHeight ? scrollY : null,
  };
}
