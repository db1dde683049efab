"""Each way in which a check fails: alone, and with its file and line."""

GAME = {
    "index.html": '<h1>Hello</h1><button>Play</button><script src="game.js"></script>',
    "game.js": """let offered = { score: 0 };
window.playpen = { state: () => offered, scenes: { cave() {
  dig();
} } };
onkeydown = () => setTimeout(() => jump(), 500);
const loop = {}; loop.loop = loop;""",
}


def on_line_3(text):
    return f"export default async function (play) {{\nawait play.wait(0.1);\n{text}\n}}"


def offering(state):
    return on_line_3(f'await play.evaluate("offered = {state}; 0"); await play.state();')


def with_places(cases):
    """Each case is the check, a part of its message, and its place if that is not its line 3."""
    return {name: (*case, f"checks/{name}.check.js", 3)[:4] for name, case in cases.items()}


MISTAKES = {
    "false": (on_line_3('play.expect(false, "it is 7");'), "Not true: it is 7"),
    "caught": (on_line_3("try { play.expect(0); } catch {} play.expect(1);"), "Not true"),
    "late": (on_line_3("await play.until(s => s.score > 1, 2);"), 'The state is {"score":0}'),
    "throws": (on_line_3("null.x;"), "The check threw TypeError"),
    "syntax": (on_line_3("const = 1;"), "SyntaxError"),
    "no await": (on_line_3("play.wait(1); play.expect(true);"), "“await”"),
    "promise": (on_line_3("play.expect(Promise.resolve(false));"), "a promise"),
    "key": (on_line_3('await play.press("left");'), "ArrowLeft"),
    "text": (on_line_3('await play.click("Start");'), "It says: Hello | Play"),
    "pixels": (on_line_3("await play.click([400, 300]);"), "each from 0 to 1"),
    "scene": (on_line_3('await play.scene("moon");'), "It has cave."),
    "no touch": (on_line_3("await play.touch([0.5, 0.5]);"), "no touch screen"),
    "scene throws": (on_line_3('await play.scene("cave");'), "dig is not defined", "game.js", 3),
    "game throws": (
        on_line_3('await play.press("KeyA"); await play.wait(5); play.expect(true);'),
        "jump is not defined",
        "game.js",
        5,
    ),
    "helper": (
        'import { go } from "./bot.js"; export default go;',
        "true: far",
        "checks/bot.js",
        2,
    ),
    "empty": (
        "\nexport default (play) => play.wait(1);",
        "proves nothing",
        "checks/empty.check.js",
        2,
    ),
    "none": ("export const title = 'A';", "no “export default", "checks/none.check.js", 1),
    "import": ('\n\nimport "./gone.js"; export default () => {};', "does not exist"),
    "device": ('\n\nexport const device = "watch"; export default () => {};', "phone-wide"),
    "huge": (offering("{ tiles: Array(1e6).fill(0) }"), "over 64 KB"),
    "circle": (offering("loop"), "contains itself"),
    "deep": (offering("Array(9000).fill().reduce((inner) => [inner], [])"), "too deeply"),
    "title": ("\n\nexport const title = {}; export default () => {};", "not a text"),
    "nan": (offering("{ hero: { x: 0 / 0 } }"), "“x” is NaN"),
    "map": (offering("{ bag: new Map() }"), "“bag” is a Map"),
}
RUNAWAYS = {
    "loop": (on_line_3("play.expect(true); for (;;);"), "endless loop"),
    "waits": (on_line_3("play.expect(true); await new Promise(() => {});"), "never comes"),
    "pictures": (on_line_3("for (;;) await play.picture();"), "more than 8 pictures"),
    "words": (
        on_line_3("for (let i = 0; i < 1e5; i++) console.error(i); throw 'x\\n'.repeat(1e6);"),
        "The check threw x x",
        "checks/words.check.js",
        2,
    ),
}
GOOD = 'export const title = "<b>It\\nworks"; export default (play) => play.expect(true);'
BOT = {"bot.js": 'export const go = (play) =>\n  play.expect(false, "far");'}


async def wrongly_reported(check, cases):
    cases = with_places(cases)
    checks = {name: case[0] for name, case in cases.items()}
    results = await check(GAME, checks | {"good": GOOD}, beside=BOT)
    good = results.pop("good")
    assert (good.ok, good.title, good.pictures) == (True, "<b>It works", ())
    assert max(len(result.message) for result in results.values()) <= 2000
    assert any(result.pictures for result in results.values())
    return [
        (name, result.message, result.file, result.line)
        for name, result in results.items()
        if result.ok
        or cases[name][1] not in result.message
        or (result.file, result.line) != cases[name][2:]
    ]


async def test_a_mistake_is_named_with_its_place(check):
    assert await wrongly_reported(check, MISTAKES) == []


async def test_a_check_that_hangs_or_floods_fails_alone(check):
    assert await wrongly_reported(check, RUNAWAYS) == []
