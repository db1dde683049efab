"""Small games with one planted fault each, and healthy ones that look like them."""

from dataclasses import dataclass, field
from pathlib import Path

from studio.base.records.playtest import Report

CANVAS = '<!doctype html><canvas id="c" width="640" height="480"></canvas>\n'
SCRIPT = '<script src="game.js"></script>'
MODULE = '<script type="module" src="game.js"></script>'
# Seven lines, so that what a game adds begins on line 8.
SCENE = """const pen = c.getContext('2d'); let x = 200, each = () => {};
(function frame(time) {
  pen.fillStyle = '#124'; pen.fillRect(0, 0, 640, 480);
  pen.fillStyle = '#fc3'; pen.fillRect(x % 560, 200, 80, 80);
  requestAnimationFrame(frame);
  each(time);
})(0);
"""
STEERING = "addEventListener('keydown', e => { if (e.code === 'ArrowRight') x += 60; });\n"
WEBGL = """const gl = c.getContext('webgl2'), program = gl.createProgram(); let turn = 0;
for (const [kind, text] of [
  [gl.VERTEX_SHADER, `void main() {
    gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }`],
  [gl.FRAGMENT_SHADER, `precision highp float; uniform float turn; out vec4 colour;
    void main() { float v = gl_FragCoord.x / 40. + turn;
      for (int i = 0; i < WORK; i++) v += sin(v + gl_FragCoord.y) / 9000.;
      colour = vec4(fract(v), .3, .6, 1); }`],
]) {
  const shader = gl.createShader(kind);
  gl.shaderSource(shader, '#version 300 es\\n' + text);
  gl.compileShader(shader); gl.attachShader(program, shader);
}
gl.linkProgram(program); gl.useProgram(program);
(function frame() {
  gl.uniform1f(gl.getUniformLocation(program, 'turn'), turn);
  gl.drawArrays(gl.TRIANGLES, 0, 3); requestAnimationFrame(frame);
})();
"""
ANY = object()


@dataclass
class Game:
    """A game, and what a right report says about it."""

    script: str = ""
    page: str = CANVAS + SCRIPT
    files: dict[str, str] = field(default_factory=dict)
    responds: object = True
    blank: bool = False
    frozen: bool = False
    errors: list[tuple[str, str, int]] = field(default_factory=list)
    """Part of the message, the file and the line."""
    logged: list[tuple[str, str, int]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)
    reached: object = ANY
    warnings: list[str] | None = None
    """Their codes. With None, only `tiny_on_phone` may be there."""
    scenes: list[str] = field(default_factory=list)

    def write(self, folder: Path) -> Path:
        for name, text in {"index.html": self.page, "game.js": self.script, **self.files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder

    def mistakes(self, report: Report) -> list[str]:
        """The fields that the report has wrong."""
        codes = [each.code for each in report.warnings]
        right = {
            "reached_play": self.reached in (ANY, report.reached_play),
            "warnings": codes == self.warnings
            or (self.warnings is None and {*codes} <= {"tiny_on_phone"}),
            "scenes": list(report.scenes) == self.scenes,
            "ok": report.ok == (not (self.blank or self.frozen or self.errors)),
            "blank": report.blank == self.blank,
            "frozen": report.frozen == self.frozen,
            "responds_to_input": self.responds in (ANY, report.responds_to_input),
            "errors": _match(self.errors, report.errors),
            "logged": _match(self.logged, report.logged),
            "missing": sorted(report.missing) == sorted(self.missing),
            "blocked": sorted(report.blocked) == sorted(self.blocked),
        }
        return [name for name, is_right in right.items() if not is_right]


def _match(wanted, found) -> bool:
    return len(wanted) == len(found) and all(
        any(words in each.message and (each.file, each.line) == (file, line) for each in found)
        for words, file, line in wanted
    )


FAULTY = {
    "an error behind a title button": Game(
        SCENE + "go.onclick = () => { go.remove(); onkeydown = e => e.key === 'a' && jump(); };",
        CANVAS + '<button>Options</button><button id="go">Start game</button>' + SCRIPT,
        errors=[("jump is not defined", "game.js", 8)],
        responds=False,
    ),
    "an inline error behind a title key": Game(
        page=f"{CANVAS}<script>\n{SCENE}{STEERING}"
        "onkeyup = e => { if (e.key === 'Enter') each = () => null.score; };</script>",
        errors=[("score", "index.html", 11)],
    ),
    "a syntax error in a module": Game(
        "import './parts/hero.js';",
        "<h1>Hero</h1>" + MODULE,
        {"parts/hero.js": "// The hero.\n\nexport const speed = ;\n"},
        errors=[("SyntaxError", "parts/hero.js", 3)],
        responds=False,
    ),
    "unhandled rejections": Game(
        SCENE + STEERING + "(async () => { await 0; throw new Error('no level'); })();\n"
        "setTimeout(() => Promise.reject('no save'), 50);\n"
        "fetch('game.js').then(reply => reply.json());",
        errors=[("no level", "game.js", 9), ("no save", "game.js", 10), ("JSON", "game.js", 11)],
    ),
    "a missing file": Game(
        SCENE + STEERING + "new Image().src = 'art/h%C3%A9ro.png?v=2';", missing=["art/héro.png"]
    ),
    "a blocked address": Game(
        SCENE + STEERING,
        CANVAS + '<script src="https://cdn.example/engine.js"></script>' + SCRIPT,
        blocked=["https://cdn.example/engine.js"],
    ),
    "a black canvas": Game(
        "c.getContext('2d').fillRect(0, 0, 640, 480);", blank=True, responds=False
    ),
    "nothing after the title": Game(
        "go.onclick = () => go.remove();",
        '<body style="background: #000"><button id="go">Play</button>' + SCRIPT,
        blank=True,
        responds=False,
    ),
    "dead controls behind a title": Game(
        SCENE + "go.onclick = () => { go.remove(); each = time => { x = time / 9; }; };",
        CANVAS + '<button id="go">Play</button>' + SCRIPT,
        responds=False,
    ),
    "a loop at load": Game("for (;;);", frozen=True, responds=None),
    "a loop after input": Game(
        SCENE + "onkeydown = e => { while (e.code === 'ArrowLeft'); };", frozen=True, responds=None
    ),
    "a crash": Game(
        SCENE + "onkeydown = () => { 'ab'.repeat(2 ** 27).split(''); };",
        errors=[("crashed", "", 0)],
        responds=None,
    ),
    "dead controls in a game that moves by itself": Game(
        SCENE
        + """let ticks = 0; setInterval(() => ticks++, 30);
        fetch('game.js').then(reply => reply.text()).then(() => { x = performance.now(); });
        each = time => {
          const noise = crypto.getRandomValues(new Uint8Array(1));
          const all = [time, ticks, Date.now(), +new Date(), Math.random(), noise];
          all.forEach((value, row) => pen.fillText(value, 20, 20 + row * 20));
        };
        spin.animate({ opacity: [1, 0.2] }, { duration: 700, iterations: Infinity });""",
        "<style>@keyframes slide { to { margin-left: 500px } }"
        "#spin { animation: slide 0.9s infinite alternate }</style>"
        f'{CANVAS}<h1 id="spin">Wow</h1>{SCRIPT}',
        responds=False,
    ),
    "dead controls on a page that hovers, focuses and scrolls": Game(
        "onkeydown = e => { if (e.code === 'ArrowDown') e.preventDefault(); };",
        "<style>button { transition: 0.3s; padding: 30px } button:hover { background: red }"
        "button:focus { outline: 9px solid blue }</style><button>Play</button><input autofocus>"
        f"<p>{'Words to select. ' * 900}</p>{SCRIPT}",
        responds=False,
    ),
}

HEALTHY = {
    "a still picture": Game("c.getContext('2d').fillRect(50, 50, 90, 90);", responds=False),
    "a DOM game with its button in a corner": Game(
        "let n = 0; tile.onclick = () => { score.textContent = ++n; };",
        f'<div id="tile" style="width: 50px">Cookie</div><p id="score">0</p>{SCRIPT}',
    ),
    "WebGL under pointer lock": Game(
        WEBGL.replace("WORK", "1")
        + """c.onclick = () => c.requestPointerLock();
        document.onpointerlockerror = () => { throw new Error('no lock'); };
        onmousemove = e => { if (document.pointerLockElement === c) turn += e.movementX / 79; };"""
    ),
    "slow WebGL": Game(WEBGL.replace("WORK", "50") + "onkeydown = () => { turn += 0.13; };"),
    "slow frames and a slow start": Game(
        SCENE
        + STEERING
        + """const spin = ms => { for (const end = Date.now() + ms; Date.now() < end; ); };
        spin(600); each = () => spin(90);"""
    ),
    "a picture that comes late": Game(f"setTimeout(() => {{ {SCENE}{STEERING} }}, 2500);"),
    "dialogs, links, icons and logging": Game(
        SCENE + STEERING + "console.error('Uncaught, they say'); alert('Hi'); confirm(prompt());",
        '<link rel="icon" href="art/tiny.png"><style>a { position: fixed; left: 0; width: 100% }'
        '</style><a style="top: 45%; height: 10%" href="https://site.example/">Us</a>'
        '<a style="top: 55%; height: 10%" href="https://site.example/more" target="_blank">More</a>'
        f'<a style="top: 65%; height: 10%" href="about.html">About</a>{CANVAS}{SCRIPT}',
        logged=[("they say", "game.js", 9)],
    ),
    "a game in a frame on a second page": Game(
        SCENE + STEERING + "focus();",
        '<a href="play.html">Play</a>',
        {
            "play.html": '<iframe src="inner.html" width="700" height="520"></iframe>',
            "inner.html": CANVAS + SCRIPT,
        },
    ),
    "a cartoon that reloads itself and tries to leave": Game(
        SCENE
        + """each = time => { x = time / 5; }; setTimeout(() => location.reload(), 700);
        setTimeout(() => { location.href = 'https://site.example/'; }, 100);""",
        responds=False,
        blocked=["https://site.example/"],
    ),
    "a game on a worker's real clock": Game(
        SCENE
        + "new Worker('ticks.js').onmessage = e => { each = () => pen.fillText(e.data, 9, 50) };",
        files={"ticks.js": "setInterval(() => postMessage(Date.now()), 20);"},
        responds=None,
    ),
}
