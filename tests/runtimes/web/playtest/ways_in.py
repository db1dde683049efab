"""Small games that are hard to get into or to judge, and what a right report says of each."""

from tests.runtimes.web.playtest.games import CANVAS, SCENE, SCRIPT, STEERING, Game

VIEWPORT = '<meta name="viewport" content="width=device-width, initial-scale=1">'
FITTING = f"<!doctype html>{VIEWPORT}<style>canvas {{ max-width: 100% }}</style>{CANVAS}{SCRIPT}"
PLAY = f"function play() {{ {SCENE}{STEERING} }}\n"
# `floor` and `flap` decide whether it is a platformer, a broken one, or a bird that must flap.
HERO = """const pen = c.getContext('2d'); let screen = 'title', x, y, speed, floor = 400, flap = 0;
const begin = () => { [screen, x, y, speed] = ['play', 300, 200, 0]; };
let fell = () => { screen = 'lost'; }, say = () => {};
onkeydown = e => {
  if (screen === 'title' && e.code === 'Enter') begin();
  else if (e.code === 'ArrowRight') x += 20;
  else if (e.code === 'Space' && flap) speed = -flap;
};
(function frame() {
  if (screen === 'play' && (y = Math.min(floor, y + (speed += 0.3))) > 480) fell();
  pen.fillStyle = '#124'; pen.fillRect(0, 0, 640, 480);
  pen.fillStyle = '#fc3'; pen.fillRect(0, 440, 640, 40); pen.fillRect(x, y, 30, 30);
  if (screen === 'title') pen.fillText('Press Enter to start', 280, 240);
  say(); requestAnimationFrame(frame);
})();
"""
STATE = "window.playpen = { state: () => ({ screen, x, y }), scenes: {} };\n"
GAME_OVER = "say = () => screen === 'lost' && pen.fillText('Game over', 280, 240);\n"

WAYS_IN = {
    "only a heading": Game(
        page=f"{VIEWPORT}<h1>hello</h1>", responds=False, reached=False, warnings=[]
    ),
    "a long splash, and then a picture for a button": Game(
        PLAY
        + """const ink = c.getContext('2d'); ink.fillText('Loading', 20, 90);
        setTimeout(() => {
          ink.fillStyle = '#731'; ink.fillRect(0, 0, 640, 480);
          ink.fillStyle = '#fff'; ink.fillRect(470, 390, 130, 50);
          c.onclick = e => { if (e.offsetX > 470 && e.offsetY > 390) c.onclick = null, play(); };
        }, 5000);""",
        FITTING,
        reached=True,
        warnings=[],
    ),
    "a menu that needs a name and a choice": Game(
        PLAY
        + """knight.onclick = () => { go.disabled = !who.value; };
        go.onclick = () => { menu.remove(); c.hidden = false; play(); };""",
        '<div id="menu"><input id="who"><button id="knight">Knight</button>'
        '<button id="go" disabled>Start</button></div>'
        + CANVAS.replace("<canvas", "<canvas hidden")
        + SCRIPT,
        reached=True,
    ),
    "a story outside the body and below the fold": Game(
        """const story = document.documentElement.appendChild(document.createElement('x-story'));
        const rooms = ['cellar', 'kitchen garden', 'long dark passage', 'tower', 'roof'];
        (function show() {
          story.innerHTML = `<p style="height: 900px">You are in the ${rooms.shift()}.</p>`;
          const link = story.appendChild(document.createElement('x-link'));
          link.textContent = 'Walk on';
          if (rooms.length) link.addEventListener('click', show);
        })();""",
        VIEWPORT + SCRIPT,
        reached=True,
        warnings=[],
    ),
    "a game played by dragging, too wide for the window": Game(
        SCENE + "c.onpointermove = e => { if (e.buttons) x += e.movementX; };",
        VIEWPORT + CANVAS.replace("640", "1600") + SCRIPT,
        reached=True,
        warnings=["off_screen"],
    ),
    "a game played by typing, too wide for a phone": Game(
        SCENE
        + """let typed = ''; each = () => pen.fillText('lantern', 300, 99);
        onkeydown = e => { if ((typed += e.key).endsWith('lantern')) x += 90; };""",
        VIEWPORT + CANVAS + SCRIPT,
        reached=True,
        warnings=["off_screen"],
    ),
    "a title whose buttons light up and lead nowhere": Game(
        SCENE
        + """each = () => pen.fillText('Start', 300, 99);
        onkeydown = e => { if (e.code.startsWith('Arrow')) x += 9; };
        window.playpen = { state: () => ({ screen: 'title' }) };""",
        FITTING,
        responds=None,
        reached=False,
        warnings=[],
    ),
    "a bird that falls unless it flaps": Game(
        HERO + GAME_OVER + "floor = 999; flap = 5;", FITTING, reached=True, warnings=[]
    ),
    "no floor, by the text": Game(
        HERO + GAME_OVER + "floor = 999;",
        FITTING,
        responds=False,
        reached=None,
        warnings=["ends_by_itself"],
    ),
    "no floor and no end, by the state": Game(
        HERO + STATE + "floor = 1e9; fell = () => {};",
        FITTING,
        responds=False,
        reached=True,
        warnings=["ends_by_itself"],
    ),
    "no floor and no end, by the picture": Game(
        HERO + "floor = 1e9; fell = () => {};",
        FITTING,
        responds=False,
        reached=None,
        warnings=["ends_by_itself"],
    ),
    "faults in scenes and on a phone": Game(
        HERO
        + STATE
        + """playpen.scenes = { fine: begin, pit() { begin(); floor = 999; },
          lost() { floor = 400; begin(); x = NaN; }, boss() { begin(); roar(); },
          dark() { begin(); say = () => pen.fillRect(0, 0, 640, 480); } };
        ontouchstart = () => buzz();""",
        FITTING,
        errors=[
            ("roar is not defined", "game.js", 18),
            ("buzz is not defined (on a phone)", "game.js", 20),
        ],
        reached=True,
        warnings=["ends_by_itself", "bad_state", "blank_scene"],
        scenes=["fine", "pit", "lost", "boss", "dark"],
    ),
}
