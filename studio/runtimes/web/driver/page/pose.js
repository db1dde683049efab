// Marks the screen, so that the tab can tell when it has caught up with the page.

let corner = null;

/** Colours the top left pixel, above everything, and gives the box of the largest canvas. */
function pose(colour) {
  if (!corner?.isConnected) {
    const holder = document.createElementNS("http://www.w3.org/1999/xhtml", "playtest-mark");
    holder.style.cssText = "display: contents !important";
    corner = document.createElementNS(holder.namespaceURI, "div");
    corner.popover = "manual";
    holder.attachShadow({ mode: "closed" }).append(corner);
    document.documentElement?.append(holder);
    const still = new CSSStyleSheet();
    still.replaceSync("* { caret-color: transparent !important }"); // It blinks in real time.
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, still];
  }
  corner.style.cssText = `all: initial; position: fixed; left: 0; top: 0; width: 1px; height: 1px;
    pointer-events: none; background: ${colour}`;
  if (corner.isConnected) for (const shown of [false, true]) corner.togglePopover(shown);
  const [box] = [...document.querySelectorAll("canvas")]
    .map((canvas) => canvas.getBoundingClientRect())
    .sort((a, b) => b.width * b.height - a.width * a.height);
  const whole = (length) => Math.round(Math.max(-1e6, Math.min(length, 1e6)));
  return box ? [box.x, box.y, box.width, box.height].map(whole) : [];
}
