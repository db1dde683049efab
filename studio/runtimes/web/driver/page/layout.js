// How the game lies on the screen, for the play-test's warnings.

const MIN_CANVAS_AREA = 160 * 120; // A smaller one is a sprite or a meter.

/** The box of the canvas or frame that the game is played on, or null if it is played in the page. */
function largestCanvas() {
  const boxes = [...document.querySelectorAll("canvas, iframe")].filter(isShown).map((each) => each.getBoundingClientRect());
  const [box] = boxes.sort((a, b) => b.width * b.height - a.width * a.height);
  return box && box.width * box.height >= MIN_CANVAS_AREA ? box : null;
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
  const box = largestCanvas();
  return {
    screen: [innerWidth, innerHeight],
    canvas: box && [box.x + scrollX, box.y + scrollY, box.width, box.height],
    pageWidth: document.scrollingElement?.scrollWidth ?? innerWidth,
    fontSize: usualFontSize(),
    hasViewport: Boolean(document.querySelector("meta[name=viewport i]")),
  };
}
