// How the game lies on the screen, for the play-test's warnings.

function measureLayout() {
  const [box] = [...document.querySelectorAll("canvas")]
    .map((canvas) => canvas.getBoundingClientRect())
    .sort((a, b) => b.width * b.height - a.width * a.height);
  return {
    hasViewport: Boolean(document.querySelector("meta[name=viewport i]")),
    shown: box?.width ? Math.min(1, innerWidth / box.width) : 1,
  };
}
