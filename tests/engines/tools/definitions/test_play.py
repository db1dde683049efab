from studio.base.records.play import Step, StepResult
from studio.runtimes.step_text import describe_step
from tests.support.machine import put
from tests.support.servers.model_server import Call
from tests.support.turns import write

PAGE = """<h1>The cave</h1><script>const hero = { x: 0, bag: [] }; let ticks = 0;
setInterval(() => ticks++, 1000);
onkeydown = (e) => { if (e.code === "KeyF") for (;;); hero.x += 10; e.code === "KeyJ" && jump(); };
window.playpen = { state: () => ({ hero, ticks }), scenes: { rich: () => hero.bag.push("gem") } };
</script>"""


def play(*steps, **more):
    return Call("play", {"steps": steps, **more})


async def test_the_game_waits_between_calls_and_restarts_when_its_files_change(bench):
    put(bench.folder / "index.html", PAGE)
    right, picture = {"do": "press", "keys": "ArrowRight"}, {"do": "picture", "text": "cave"}
    first, _, second, _, third, frozen, phone, many = await bench.results(
        play(right, {"do": "scene", "text": "rich"}, {"do": "until", "text": "state.ticks > 1"}),
        write("checks/notes.js", "// This is no part of the game."),
        play({"do": "press", "keys": ["KeyJ"]}, picture, {"do": "click", "at": "Exit"}, right),
        write("more.js", ""),
        play({"do": "evaluate", "text": "hero.x"}),
        play({"do": "press", "keys": "KeyF"}),
        play({"do": "evaluate", "text": "innerWidth"}, device="phone"),
        play(*[picture] * 5),
    )
    assert first.text.splitlines() == [
        "Started on desktop (at 0 s)",
        '  State: {"hero":{"x":0,"bag":[]},"ticks":0}',
        "  Scenes: rich",
        '1. press "ArrowRight" (at 0.12 s)',
        "  Changed: hero.x 0 → 10",
        '2. scene "rich" (at 0.13 s)',
        '  Changed: hero.bag 0 → 1 items: ["gem"]',
        '3. until "state.ticks > 1" (at 1.98 s)',
        "  Changed: ticks 0 → 2",
        "  On the screen: The cave",
    ]
    assert second.text.startswith('1. press ["KeyJ"] (at 2.1 s)\n  Changed: hero.x 10 → 20\n')
    assert "Uncaught error: index.html:3: Uncaught ReferenceError: jump" in second.text
    assert "Picture: cave" in second.text
    assert 'says "Exit". It says: The cave' in second.text
    assert second.text.endswith("Step 4 and those after it were not done.")
    assert (first.status, second.status, len(second.pictures)) == ("ok", "error", 1)
    assert third.text.startswith("The files have changed, so the game restarted")
    assert "Value: 0" in third.text
    assert "The game froze" in frozen.text
    assert "Value: 390" in phone.text
    assert (many.status, many.pictures) == ("error", ())


def test_a_games_text_cannot_pass_for_a_step_and_a_large_change_is_cut():
    before = StepResult(0, state="{%s}" % ",".join(f'"k{n}":0' for n in range(99)))  # noqa: UP031
    now = StepResult(1, state=before.state.replace(":0", ':"a\\n2. b"'), text="c\n3. d")
    lines = describe_step("1. wait", now, before, Step("wait"), is_last=True).splitlines()
    assert [line[:12] for line in lines] == ["1. wait (at ", "  Changed: k", "  On the scr"]
    assert lines[1].endswith("; and 74 more")
