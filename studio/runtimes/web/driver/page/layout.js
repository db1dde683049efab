// How the game lies on the screen, for the play-test's warnings.

const MIN_CANVAS_AREA = 160 * 120; // A smaller one is a sprite or a meter.

/** The canvas or frame that the game is played on, or null if it is played in the page. */
function largestCanvas() {
  const area = (each) => each.getBoundingClientRect().width * each.getBoundingClientRect().height;
  const [canvas] = [...document.querySelectorAll("canvas, iframe")].filter(isShown).sort((a, b) => area(b) - area(a));
  return canvas && area(canvas) >= MIN_CANVAS_AREA ? canvas : null;
}

/** Scrolls the page up or down, as little as shows the most of the game's canvas. */
function revealCanvas() {
  const box = largestCanvas()?.getBoundingClientRect();
  if (!box) return;
  const [least, most] = [box.top, box.bottom - innerHeight].sort((a, b) => a - b);
  document.scrollingElement?.scrollBy({ top: Math.max(least, Math.min(0, most)), behavior: "instant" });
}

/** The font size of the middle letter, with the page's letters sorted by size. 0 with no text. */
function usualFontSize() {
  const texts = [...shownTextNodes()].map(({ data, parentElement: element }) => {
    const scale = element.offsetWidth ? element.getBoundingClientRect().width / element.offsetWidth : 1;
    return [parseFloat(getComputedStyle(element).fontSize) * scale, element instanceof HTMLElement ? data.trim().length : 0];
  });
  let left = texts.reduce((sum, [, letters]) => sum + letters, 0) / 2;
  return (left && texts.sort((a, b) => a[0] - b[0]).find(([, letters]) => (left -= letters) <= 0)[0]) || 0;
}

function measureLayout() {
  const box = largestCanvas()?.getBoundingClientRect();
  return {
    screen: [innerWidth, innerHeight],
    canvas: box ? [box.x + scrollX, box.y + scrollY, box.width, box.height] : null,
    pageWidth: document.scrollingElement?.scrollWidth ?? innerWidth,
    fontSize: usualFontSize(),
    hasViewport: Boolean(document.querySelector("meta[name=viewport i]")),
  };
}
