"""Each verb, as the game sees it. The checks themselves hold the expectations."""

import pytest

from studio.runtimes.web.preview.source import PLAIN, PageSource

GAME = {
    "index.html": """<!doctype html>
<style>body { margin: 0 } #thumb { display: none }
@media (pointer: coarse) { #thumb { display: block } }</style>
<canvas id="c" width="380" height="200"></canvas><p id="thumb">Use your thumb</p>
<input placeholder="Your name" id="field"><button id="on">Go on</button>
<div id="card" draggable="true">Ace</div><div id="pile" style="height: 40px">Pile</div>
<p style="opacity: 0"><b>Faded</b></p>
<div style="height: 2000px"></div><a id="far" href="#down">Far away</a>
<script src="game.js"></script>""",
    "late.js": "export const word = 'late';",
    "game.js": """const heard = [], seen = { frames: 0, look: 0, pad: 0, ticks: 0 };
const TYPES = "keydown keyup pointerdown pointerup click dblclick contextmenu touchstart touchend";
for (const type of TYPES.split(" ")) addEventListener(type, e => heard.push(
  [e.isTrusted ? type : "forged", e.code ?? e.pointerType, e.target.id].filter(Boolean).join(" ")));
onmousemove = e => { if (document.pointerLockElement === c) seen.look += e.movementX; };
c.onpointermove = e => { if (e.buttons) seen.draggedTo = Math.round(e.clientX);
  seen.furthest = Math.max(seen.furthest ?? 0, seen.draggedTo ?? 0); };
c.onclick = e => { seen.clicked = [e.offsetX, e.offsetY]; c.requestPointerLock(); };
onwheel = e => { seen.wheel = e.deltaY; };
card.ondragstart = e => e.dataTransfer.setData("text", "ace");
pile.ondragover = e => e.preventDefault();
pile.ondrop = e => { seen.dropped = e.dataTransfer.getData("text"); };
addEventListener("gamepadconnected", e => { seen.padIndex = e.gamepad.index; });
setInterval(() => seen.ticks++, 100);
const pen = c.getContext("2d");
(function frame() {
  seen.frames++;
  const pad = navigator.getGamepads()[0];
  if (pad?.buttons[0].pressed) seen.pad += pad.axes[0];
  pen.fillStyle = "#124"; pen.fillRect(0, 0, 380, 200);
  pen.save(); pen.translate(100, 50); pen.textAlign = "center"; pen.textBaseline = "middle";
  pen.fillStyle = "#fff"; pen.fillText("Drawn", 200, 100); pen.restore();
  requestAnimationFrame(frame);
})();
localStorage.loads = Number(localStorage.loads ?? 0) + 1;
const luck = Math.random();
window.playpen = {
  state: () => ({ ...seen, heard: heard.join(", "), loads: localStorage.loads, luck,
    typed: field.value, scrolled: scrollY, now: Date.now() }),
  scenes: {
    async slow() { await new Promise(done => setTimeout(done, 2000)); seen.scene = "slow"; },
    fetched() { import("./late.js").then(({ word }) => { seen.scene = word; }); },
    sound() {
      const sound = new AudioContext(), tone = sound.createOscillator();
      tone.connect(sound.destination); tone.start(); tone.stop(sound.currentTime + 30);
      tone.onended = () => { seen.soundEnded = Math.round(sound.currentTime); };
    },
  },
};""",
}
HELPERS = {
    "is.js": """export async function is(play, name, wanted) {
  const found = JSON.stringify((await play.state())[name]);
  play.expect(found === JSON.stringify(wanted), `${name} is ${found}`);
}"""
}


def checks(bodies, device="desktop"):
    start = f'import {{ is }} from "./is.js"; export const device = "{device}";\n'
    return {
        name: f"{start}export default async function (play) {{\n{body}\n}}"
        for name, body in bodies.items()
    }


DESKTOP = {
    "time": """const { frames } = await play.state();
        await play.wait(60); await play.picture(); await play.text();
        await is(play, "frames", frames + 3600); await is(play, "ticks", 600);
        await play.until(state => state.frames === frames + 3607, 1);
        await is(play, "frames", frames + 3607);""",
    "keys": """await play.press(["ShiftRight", "Numpad3"]);
        await play.down("KeyA"); await play.down("KeyA"); await play.up("KeyA");
        await is(play, "heard", "keydown ShiftRight, keydown Numpad3, keyup Numpad3, "
          + "keyup ShiftRight, keydown KeyA, keyup KeyA");
        await play.click("Your name"); await play.type("Zoé 狐😀!");
        await is(play, "typed", "Zoé 狐😀!");""",
    "mouse": """await play.click("go on"); await play.wait(1); await play.click("Go on");
        await play.click("Go on"); await play.press("MouseRight");
        const { heard } = await play.state();
        const count = type => heard.split(`${type} `).length - 1;
        play.expect([" click", "dblclick", "contextmenu"].map(count).join() === "3,1,1", heard);
        await play.drag("Ace", "Pile", 0.1); await is(play, "dropped", "ace");
        await play.wheel(300); await is(play, "wheel", 300); await is(play, "scrolled", 300);
        await play.click("Far away");
        play.expect((await play.evaluate("location.hash")) === "#down", "the link is followed");""",
    "canvas": """await play.click("Drawn");
        const [x, y] = (await play.state()).clicked;
        play.expect(Math.hypot(x - 300, y - 150) < 4, `${x}, ${y}`);
        await play.look(1000, 0); await is(play, "look", 1000);
        await play.press("Escape"); await play.look(50, 0); await is(play, "look", 1000);
        await play.drag([0.1, 0.1], [0.4, 0.2], 0.1); await is(play, "draggedTo", 320);
        await play.drag([0.1, 0.1], [[0.45, 0.1], [0.2, 0.2]], 0.1);
        await is(play, "draggedTo", 160); await is(play, "furthest", 360);
        play.expect(/Pile\\nFar away/.test(await play.text()), "faded text cannot be read");
        play.expect(!(await play.text()).includes("thumb"), "there is no touch screen");""",
    "gamepad": """await play.gamepad({ buttons: ["A"], axes: [-0.5] }, 1);
        await is(play, "pad", -30); await is(play, "padIndex", 0);""",
    "reload": """await is(play, "loads", "1"); await play.wait(100);
        const before = await play.state(); await play.reload();
        const after = await play.state();
        play.expect(after.loads === "2" && after.frames < 5, "it starts again with its storage");
        play.expect(after.now >= before.now && after.luck !== before.luck, "time goes on");
        await play.evaluate("setTimeout(() => location.reload(), 500)");
        await play.until(state => state.loads === "3", 2);""",
    "scenes": """await play.scene("slow"); await is(play, "scene", "slow");
        await play.scene("fetched"); await play.until(state => state.scene === "late", 1);
        await play.scene("sound"); await play.wait(31); await is(play, "soundEnded", 30);""",
}
PHONE = {
    "phone": """await play.click("Go on");
        await is(play, "heard", "pointerdown touch on, touchstart on, pointerup touch on, "
          + "touchend on, click touch on");
        await play.drag([0.1, 0.1], [0.5, 0.1], 0.1); await is(play, "draggedTo", 195);
        await play.touch([[0.1, 0.1], [0.5, 0.1]], 1);
        const { heard, clicked } = await play.state();
        play.expect(heard.split("pointerdown touch c").length === 4 && !clicked, heard);
        play.expect((await play.text()).includes("Use your thumb"), "its styles are a phone's");
        const about = "[innerWidth, innerHeight, matchMedia('(hover: none)').matches].join()";
        play.expect((await play.evaluate(about)) === "390,844,true", "it is a phone");"""
}


@pytest.mark.parametrize(
    ("wanted", "source"),
    [
        (checks(DESKTOP) | checks(PHONE, "phone"), PLAIN),
        (checks({name: DESKTOP[name] for name in ("keys", "reload")}), PageSource(hosted=True)),
    ],
    ids=["at home", "on a games site"],
)
async def test_the_game_gets_what_each_verb_says(check, wanted, source):
    results = await check(GAME, wanted, beside=HELPERS, source=source)
    assert [(r.name, r.line, r.message) for r in results.values() if not r.ok] == []


async def test_each_run_has_the_same_luck_and_date_and_empty_storage(check):
    body = """await play.press("KeyA", 3); const { luck, now, loads } = await play.state();
        const next = await play.evaluate("Math.random()");
        play.expect(false, JSON.stringify([luck, now, loads, next]));"""
    one, other = (await check(GAME, {"one": body, "other": body})).values()
    assert one.message == other.message
    assert ',"1",0.' in one.message


async def test_a_touch_reaches_a_page_that_has_painted_nothing_yet(check):
    game = {"index.html": "<script>var taps = 0; ontouchstart = () => taps++</script>"}
    body = 'await play.touch([0.5, 0.5]); play.expect(await play.evaluate("taps") === 1);'
    source = f'export const device = "phone"; export default async (play) => {{ {body} }}'
    assert (await check(game, {"tap": source}))["tap"].message == ""


async def test_what_the_browser_reports_in_its_own_frames_comes_at_once_in_game_time(check):
    page = """<style>p { width: 9px; height: 9px } #fades { transition: opacity 0.2s }</style>
    <p id=grows></p><p id=fades></p><p id=enters style="position: fixed; left: -99px"></p>
    <div id=list style="height: 50px; overflow: auto"><p style="height: 500px"></p><input></div>
    <div id=inline style="height: 50px; overflow: auto" onscroll="hear('inline')()">
      <p style="height: 500px"></p><input id=low></div>
    <script>
    let frame = 0, heard = [];
    (function count() { frame++; requestAnimationFrame(count); })();
    const hear = (what) => () => heard.push(`${what} ${frame}`);
    new ResizeObserver(hear("size")).observe(grows);
    new IntersectionObserver(hear("sight")).observe(enters);
    list.onscroll = hear("scroll");
    for (const type of ["start", "end"]) fades.addEventListener(`transition${type}`, hear(type));
    onkeydown = ({ key }) => {
      [frame, heard] = [0, []];
      if (key === "a") grows.style.width = "50px";
      if (key === "b") enters.style.left = 0;
      if (key === "c") fades.style.opacity = 0;
      if (key === "d") list.lastChild.focus();
      if (key === "e") low.focus();
    };
    </script>"""
    body = """const all = [];
        for (const key of "ABCDE") {
          await play.press(`Key${key}`, 0.3); all.push(...await play.evaluate("heard"));
        }
        play.expect(false, all.join(", "));"""
    [result] = (await check({"index.html": page}, {"late": body})).values()
    assert result.message == "Not true: size 0, sight 0, start 0, end 12, scroll 0, inline 0"
