"""Shapes that were only noted come out as those that were painted at once."""

# A canvas outside the page is always painted at once, so it shows what is right.
PAGE = """<!doctype html><canvas></canvas><script>
const [noted, direct, copy, directCopy] = [0, 1, 2, 3].map((i) =>
  (i ? document.createElement("canvas") : document.querySelector("canvas")).getContext("2d"));
document.body.append(copy.canvas);
const refused = new Map([[noted, 0], [direct, 0]]);
let frame = 0;

function draw(pen, mirror) {
  if (window.wipes) pen.fillRect(0, 0, 300, 150); // In the colour that the last frame left.
  if (frame % 50 === 7) pen.lineWidth = 1 + frame / 40;
  if (frame % 50 === 9) pen.lineWidth = -1;
  const x = frame % 200;
  for (const [i, [name, ...given]] of [
    ["lineTo", x, 40], ["lineTo", "50", x], ["moveTo", NaN, 3], ["lineTo", 1],
    ["arc", x, 60, 9, 0, 2], ["arc", x, 80, 9, 0, 2, true], ["arc", x, 9, -1, 0, 2],
    ["ellipse", x, 99, 12, 5, 1, 0.5, 4], ["ellipse", x, 120, 12, 5, 1, 0, 4, true],
    ["ellipse", x, 9, 1, -1, 0, 0, 1], ["roundRect", x, 9, 30, 20, 6],
    ["roundRect", x + 40, 9, 30, 20, [9, 0]], ["roundRect", x, 9, 30, 20, -1],
    ["fillRect", x + 50, 70, 8, 20], ["fillRect", 1, 2, 3],
  ].entries()) {
    pen.fillStyle = `hsl(${frame + i * 40} 80% 50%)`;
    pen.beginPath();
    pen.moveTo(250, i * 9);
    try { pen[name](...given); } catch { refused.set(pen, refused.get(pen) + 1); }
    pen.fill();
    pen.stroke();
    if (frame % 60 === 30 && i === 3) mirror.drawImage(pen.canvas, 0, 0);
  }
}
requestAnimationFrame(function next() {
  frame++;
  draw(noted, copy);
  draw(direct, directCopy);
  requestAnimationFrame(next);
});
const same = (a, b) => a.canvas.toDataURL() === b.canvas.toDataURL();
window.compare = () =>
  [same(noted, direct), same(copy, directCopy), ...[...refused.values()].map((n) => n / frame)];
</script>"""

CHECK = """export default async function (play) {
  for (const wipes of [false, true, true, false]) {
    await play.evaluate(`window.wipes = ${wipes}`);
    await play.wait(1.3);
    const found = String(await play.evaluate("compare()"));
    play.expect(found === "true,true,5,5", found);
  }
}"""


async def test_noted_shapes_give_the_same_pixels_and_the_same_errors(check):
    results = await check({"index.html": PAGE}, {"same": CHECK})
    assert results["same"].message == ""
