"""Painting is put off between pictures. Whatever a game does, it must come out the same."""

from pathlib import Path

from PySide6.QtGui import QImage

# Each way of drawing is done on a canvas in the page, whose painting is put off, and on one outside
# it, which is painted at once. `n` is the frame.
WAYS = {
    "covers all": "pen.fillStyle = '#135'; pen.fillRect(0, 0, 60, 40); dot(pen, n);",
    "clears all": "pen.clearRect(0, 0, 60, 40); dot(pen, n);",
    "covers a part": "pen.fillStyle = '#135'; pen.fillRect(0, 0, 30, 40); dot(pen, n);",
    "leaves trails": "pen.fillStyle = '#00000008'; pen.fillRect(0, 0, 60, 40); dot(pen, n);",
    "leaves a seam": """pen.fillStyle = '#135'; pen.fillRect(0, 0, 60, 20.5);
        pen.fillRect(0, 20.5, 60, 40); dot(pen, n);""",
    "draws once": "if (n === 20) dot(pen, n);",
    "stops": "if (n < 50) { pen.clearRect(0, 0, 60, 40); dot(pen, n); }",
    "draws on top": "if (n < 50) pen.clearRect(0, 0, 60, 40); if (n < 52) dot(pen, n);",
    "reads its pixels": """if (n % 9 === 0) kept.sum = (kept.sum ?? 0)
        + pen.getImageData(0, 0, 60, 40).data.reduce((a, b) => a + b);
        pen.clearRect(0, 0, 60, 40); dot(pen, n + (kept.sum ?? 0) % 7);""",
    "changes its sprite": """kept.sprite ??= make(); pen.drawImage(kept.sprite.canvas, n % 5, 0);
        kept.sprite.clearRect(0, 0, 60, 40); dot(kept.sprite, n);""",
    "copies itself": "pen.drawImage(pen.canvas, 1, 0); if (n % 7 === 0) dot(pen, 3);",
    "changes its path": """kept.path ??= new Path2D(); pen.clearRect(0, 0, 60, 40);
        pen.stroke(kept.path); kept.path.lineTo(n * 7 % 60, n * 3 % 40);""",
    "one path": "pen.clearRect(0, 0, 60, 40); pen.lineTo(n % 60, n * 3 % 40); pen.stroke();",
    "clips for good": """if (n === 9) { pen.beginPath(); pen.rect(0, 0, 20, 40); pen.clip(); }
        pen.fillStyle = `hsl(${n * 9} 90% 50%)`; pen.fillRect(0, 0, 60, 40);""",
    "only saves": "pen.clearRect(0, 0, 60, 40); pen.save(); pen.translate(0.2, 0); dot(pen, 5);",
    "keeps its styles": """if (n === 5) { pen.font = '20px serif';
        pen.globalAlpha = 0.9; pen.scale(1, 2); }
        pen.clearRect(0, 0, 60, 40); pen.save(); pen.globalAlpha *= 0.5; pen.fillStyle = 'red';
        pen.fillText(pen.measureText(n).width, 0, 15); pen.restore();
        pen.fillRect(n % 60, 0, 3, 3);""",
    "resizes": "if (n % 30 === 0) pen.canvas.width = 60; pen.translate(0.1, 0); dot(pen, n);",
}
CANVASES = """<!doctype html><body><script>
const make = () => Object.assign(document.createElement("canvas"), { width: 60, height: 40 })
  .getContext("2d");
function dot(pen, n) {
  pen.fillStyle = `hsl(${n * 20} 90% 50%)`;
  pen.beginPath(); pen.arc(n % 60, 20, 6, 0, 7); pen.fill();
}
const pairs = Object.entries({ WAYS }).map(([name, draw]) => {
  const pens = [make(), make()];
  document.body.append(pens[0].canvas);
  return { name, draw, pens, kept: [{}, {}] };
});
let n = 0;
(function frame() {
  n++;
  for (const { draw, pens, kept } of pairs) pens.forEach((pen, i) => draw(pen, n, kept[i]));
  requestAnimationFrame(frame);
})();
const differing = () => pairs.filter(({ pens: [a, b] }) =>
  a.canvas.toDataURL() !== b.canvas.toDataURL()
  || b.canvas.toDataURL() === make().canvas.toDataURL());
const mistakes = { arc: [1, 1, -2, 0, 7], drawImage: [undefined, 0, 0],
  fillRect: [1], fill: [null] };
</script>"""

WEBGL = """<!doctype html><body style="margin: 0"><canvas id="c" width="800" height="600"></canvas>
<script>
const gl = c.getContext("webgl2"), program = gl.createProgram();
for (const [kind, text] of [
  [gl.VERTEX_SHADER, `void main() {
    gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }`],
  [gl.FRAGMENT_SHADER, `precision highp float; uniform vec3 tint; uniform sampler2D baked;
    out vec4 colour; void main() { colour = vec4(tint + texture(baked, vec2(.5)).rgb, 1); }`],
]) {
  const shader = gl.createShader(kind);
  gl.shaderSource(shader, "#version 300 es\\n" + text);
  gl.compileShader(shader); gl.attachShader(program, shader);
}
gl.linkProgram(program); gl.useProgram(program);
const tint = new Float32Array(3), where = gl.getUniformLocation(program, "tint");
function draw(...colour) {
  tint.set(colour); gl.uniform3fv(where, tint); gl.drawArrays(gl.TRIANGLES, 0, 3); tint.fill(0);
}
function bake() {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture); gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA8, 1, 1);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  gl.bindTexture(gl.TEXTURE_2D, null); gl.clear(gl.COLOR_BUFFER_BIT); draw(0, 1, 0);
  gl.bindFramebuffer(gl.FRAMEBUFFER, null); gl.bindTexture(gl.TEXTURE_2D, texture);
}
let n = 0;
const read = new Uint8Array(4);
(function frame() {
  if (++n === 20) bake();
  draw(n / 255, 0, 0);
  if (n === 40) gl.readPixels(9, 9, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, read);
  if (n < 100) requestAnimationFrame(frame);
})();
</script>"""


async def test_a_2d_canvas_comes_out_as_if_every_frame_were_painted(check):
    ways = ",\n".join(f'"{name}": (pen, n, kept) => {{ {code} }}' for name, code in WAYS.items())
    same = """for (const seconds of [2, 1 / 60, 0.5]) {
        await play.wait(seconds);
        const names = await play.evaluate("differing().map(each => each.name)");
        play.expect(!names.length, names.join());
    }"""
    throws = """await play.wait(1);
    for (const name of await play.evaluate("Object.keys(mistakes)")) {
        await play.wait(0.1);
        const call = `pairs[0].pens[0].${name}(...mistakes.${name})`;
        play.expect(await play.evaluate(`try { ${call}; false } catch { true }`), name);
    }"""
    game = {"index.html": CANVASES.replace("WAYS", ways)}
    results = await check(game, {"same": same, "throws": throws})
    assert [result.message for result in results.values()] == ["", ""]


async def test_a_seam_does_not_make_every_frame_be_painted(check):
    page = """<canvas id="c" width="60" height="40"></canvas><script>
    const pen = c.getContext("2d"); let painted = 0;
    const word = { toString: () => (painted++, "") };
    (function frame() {
      pen.fillRect(0, 0, 60, 20.5); pen.fillRect(0, 20.5, 60, 40); pen.fillText(word, 0, 0);
      requestAnimationFrame(frame);
    })();</script>"""
    body = """await play.wait(10); await play.picture();
        const painted = await play.evaluate("painted"); play.expect(painted < 100, `${painted}`);"""
    assert (await check({"index.html": page}, {"seam": body}))["seam"].message == ""


async def test_webgl_shows_its_last_frame_and_what_it_drew_once_and_reads_its_pixels(check):
    body = """await play.wait(3); await play.picture();
        const read = await play.evaluate("read.join()");
        play.expect(read === "40,255,0,255", read);"""
    result = (await check({"index.html": WEBGL}, {"webgl": body}))["webgl"]
    assert result.message == ""
    picture = QImage.fromData(Path(result.pictures[0]).read_bytes())
    assert picture.pixelColor(400, 300).getRgb() == (100, 255, 0, 255)
