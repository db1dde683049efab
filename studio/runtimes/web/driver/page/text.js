// The text that a player can read, in the page or drawn on a 2D canvas, and where it is.

const MAX_SEARCHED = 5000;
const MAX_PAGE_TEXT = 4000;

const squeeze = (text) => String(text ?? "").replace(/\s+/g, " ").trim();
const isShown = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

function* elementsIn(root) {
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
  }
}

function labelsOf(element) {
  const { ariaLabel, alt, title, placeholder } = element;
  const value = element instanceof HTMLInputElement ? element.value : "";
  return [element.innerText ?? element.textContent, value, ariaLabel, alt, title, placeholder];
}

/** The middle of an element, in the page's pixels, if a click there would reach it. */
function middleOf(element) {
  const box = [...element.getClientRects()].find(({ width, height }) => width && height);
  if (!box) return null;
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const hit = element.getRootNode().elementFromPoint(x, y);
  const passesClicksOn = hit && getComputedStyle(element).pointerEvents === "none";
  return element.contains(hit) || passesClicksOn ? [x, y] : null;
}

function scrollTo(element) {
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return middleOf(element);
}

/** Finds text that a player could click: the whole of a label first, and then a part of one. */
function placeOfText(wanted) {
  const sought = squeeze(wanted).toLowerCase();
  const elements = [...elementsIn(document).take(MAX_SEARCHED)].filter(isShown);
  const labelled = elements.map((each) => [each, labelsOf(each).map((label) => squeeze(label).toLowerCase())]);
  const drawn = drawnTexts().filter(({ canvas, x, y }) => {
    const hit = document.elementFromPoint(x, y);
    return hit === canvas || getComputedStyle(canvas).pointerEvents === "none";
  });
  for (const matches of [(label) => label === sought, (label) => label.includes(sought)]) {
    const found = labelled.filter(([, labels]) => labels.some(matches)).map(([element]) => element);
    const innermost = found.filter((each) => !found.some((other) => other !== each && each.contains(other)));
    innermost.sort((a, b) => Boolean(b.closest(BUTTONS)) - Boolean(a.closest(BUTTONS)));
    for (const reach of [middleOf, scrollTo]) {
      for (const element of innermost) {
        const place = reach(element);
        if (place) return place;
      }
    }
    const text = drawn.findLast((each) => matches(squeeze(each.text).toLowerCase()));
    if (text) return [text.x, text.y];
  }
  return null;
}

function visibleText() {
  const written = (document.documentElement?.innerText ?? "").split("\n");
  // `innerText` leaves out what is hidden, but not what has faded away.
  for (const element of document.querySelectorAll("body *").values().take(MAX_SEARCHED)) {
    if (isShown(element) || !element.checkVisibility() || !isShown(element.parentElement)) continue;
    for (const line of (element.innerText ?? "").split("\n")) {
      const at = line ? written.indexOf(line) : -1;
      if (at >= 0) written.splice(at, 1);
    }
  }
  const lines = [...written, ...new Set(drawnTexts().map(({ text }) => text))];
  return lines.map(squeeze).filter(Boolean).join("\n").slice(0, MAX_PAGE_TEXT).toWellFormed();
}
