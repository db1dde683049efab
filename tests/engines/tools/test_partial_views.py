"""Writes from a partial view, in whole turns of each kind of agent."""

import pytest

from studio.engines.external.interface import AgentStep
from studio.runtimes.detect import checkpoints_of
from tests.engines.external.puppet import Puppet, agent_tools
from tests.support.guarding import set_rules
from tests.support.machine import put
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import Call
from tests.support.turns import read, run, write

LINES = [f"levels.push({n});" for n in range(60)]
GAME, FIRST_PART = "\n".join(LINES), "\n".join(LINES[:20])


async def test_a_partial_read_is_remembered_in_a_later_turn(bench):
    file = put(bench.folder / "a.txt", GAME)
    await bench.results(read("a.txt", line=41), "Seen.")
    refused, _, written = await bench.results(
        write("a.txt", "new"), read("a.txt"), write("a.txt", "newer"), "Done."
    )
    assert (refused.status, "up to line 40" in refused.text) == ("error", True)
    assert (written.status, file.read_text()) == ("ok", "newer")


async def test_what_a_command_printed_counts_as_seen_and_the_rest_does_not(bench):
    file = put(bench.folder / "a.txt", GAME)
    await bench.results(run("head -20 a.txt"), "Seen.")
    refused, _, written = await bench.results(
        write("a.txt", FIRST_PART), run("cat -n a.txt"), write("a.txt", FIRST_PART), "Done."
    )
    assert (refused.status, "40 of its lines unseen" in refused.text) == ("error", True)
    assert (written.status, file.read_text()) == ("ok", FIRST_PART)


@pytest.mark.full
async def test_a_starters_file_and_one_that_a_command_spelt_out_can_be_rewritten(bench):
    rules = (CHECKOUT / "resources/starters/platformer/rules.js").read_text()
    results = await bench.results(
        Call("use_starter", {"name": "platformer"}),
        run(f"grep -n export *.js; cat > a.txt <<'E'\n{GAME}\nE"),
        write("rules.js", "\n".join(rules.splitlines()[:20])),
        write("a.txt", FIRST_PART),
        *["Done."] * 5,
    )
    assert [each.status for each in results] == ["ok"] * 4


async def test_an_outside_agents_own_tools_are_checked(bench, monkeypatch):
    put(bench.folder / "a.js", GAME)
    put(bench.folder / "hidden.js", GAME)
    set_rules(deny=["Read(hidden.js)"])
    heard, short = {}, "levels.push(0);\n// ... rest unchanged ..."

    async def play(host):
        async def step(name, tool, shown="", file="a.js", **arguments):
            path = f"{host.config.game}/{file}"
            heard[name] = await host.permit(AgentStep(name, tool, {"path": path, **arguments}))
            await host.step_ended(name, True, shown)

        def numbered(start, end):
            return "\n".join(f"{n + 1:6}\t{LINES[n]}" for n in range(start, end))

        await step("placeholder", "write_file", content=short)
        await step("edited", "edit_file", old=GAME, new=short)
        await step("hidden", "write_file", file="hidden.js", content=short)
        await step("unread", "write_file", content=LINES[0][:-1])
        await step("head", "run_command", "\n".join(LINES[:5]), command="head -5 a.js")
        await step("printed", "write_file", content="\n".join(LINES[:5]))
        await step("part", "read_file", numbered(0, 20))
        await step("cut", "write_file", content=FIRST_PART)
        await step("anew", "write_file", content="another();\ngame();")
        await step("rest", "read_file", numbered(20, 60))
        await step("shortened", "write_file", content=FIRST_PART)

    await Puppet(bench, monkeypatch).turn(play)
    assert "stands in for" not in (heard.pop("hidden") or "")
    refused = [name for name, refusal in heard.items() if refusal]
    assert refused == ["placeholder", "edited", "printed", "cut"]
    assert "stands in for 59 lines" in heard["placeholder"]
    assert "40 lines that you have not seen" in heard["cut"]


SHORT = "levels.push(0);\n// ... rest unchanged ...\n"
SPELT_OUT = [
    "cat > a.js <<'E'\n{}\nE",
    "cat <<E >./a.js\n{}\nE",
    "cd sub && tee ../a.js > /dev/null <<'E'\n{}\nE",
    "echo '{}' >| a.js",
    ": > b.js; printf '%s' '{}' | cat > a.js; echo 'more();' >> a.js",
    "bash -c \"cat > a.js <<'E'\n{}\nE\"",
]
SCRIPTED = [
    "python3 - <<'E'\nopen('a.js', 'w').write(\"\"\"{}\"\"\")\nE",
    'cd sub; node -e \'require("fs").writeFileSync("../a.js", `{}`)\'',
    "cat > $TMPDIR/new <<'E'\n{}\nE\nmv $TMPDIR/new $PWD/a.js",
    "name=a; cat > $name.js <<'E'\n{}\nE",
]


@pytest.mark.parametrize("text", [SHORT, FIRST_PART], ids=["placeholder", "part"])
async def test_a_command_cannot_replace_a_file_from_a_partial_view(bench, text):
    file = put(bench.folder / "a.js", GAME)
    (bench.folder / "sub").mkdir()
    commands = [run(f"touch ran{n}; {each.format(text)}") for n, each in enumerate(SPELT_OUT)]
    commands += [run(each.format(text)) for each in SCRIPTED]
    _, *results = await bench.results(run("head -20 a.js"), *commands, "Done.")
    advice = "stands in for" if text == SHORT else "40 of its lines unseen"
    for n, result in enumerate(results):
        assert (result.status, advice in result.text) == ("error", True), result.text
        assert ("did not run" if n < len(SPELT_OUT) else "a.js was undone") in result.text
    assert (file.read_text(), list(bench.folder.glob("ran*"))) == (GAME, [])


async def test_a_commands_honest_changes_stand(bench):
    names = [put(bench.folder / f"{name}.js", GAME).name for name in "abcdefgh"]
    script = f"open('e.js', 'w').write('''{FIRST_PART}''')"
    results = await bench.results(
        run(f"rm a.js; cat > a.js <<'E'\n{FIRST_PART}\nE"),
        run("sed -i 's/push/add/' b.js; sed -i '21,$d' c.js"),
        run(f"cat >> d.js <<'E'\n{SHORT}E"),
        run("cat e.js"),
        run(f'python3 -c "{script}"'),
        run(f"cat > f.js <<'E'\n{FIRST_PART}\nE"),
        run("tail -n 40 g.js > more.js; sed -i '21,$c // The other levels' g.js"),
        run(f"(cd $TMPDIR; cat > h.js <<'E'\n{SHORT}E\n); [ -f h.js ] || echo none > h.js"),
        "Done.",
    )
    assert [each.status for each in results] == ["ok"] * 8
    now = [(bench.folder / name).read_text().strip() for name in names]
    added, appended = GAME.replace("push", "add"), GAME + SHORT.strip()
    assert now[:6] == [FIRST_PART, added, FIRST_PART, appended, FIRST_PART, FIRST_PART]
    assert now[6:] == [f"{FIRST_PART}\n// The other levels", GAME]


async def test_a_file_that_was_removed_first_can_be_written_anew(bench):
    files = [put(bench.folder / name, GAME * 3) for name in ("src/a.js", "a.js")]
    write_both = f"tee src/a.js a.js <<'E'\n{FIRST_PART}\nE"
    *_, refused, written = await bench.results(
        run("head -20 a.js"),
        run(write_both),
        run(f"rm -r src *.js; mkdir src; {write_both}"),
        "Done.",
    )
    assert (refused.status, written.status) == ("error", "ok")
    assert [each.read_text().strip() for each in files] == [FIRST_PART] * 2


async def test_what_was_undone_stays_in_the_checkpoints(bench):
    file = put(bench.folder / "a.js", GAME)
    script = write("fix.py", f"open('a.js', 'w').write('''{SHORT}''')")
    await bench.results(script, run("python3 fix.py"), "Done.")
    checkpoints = checkpoints_of(bench.chat.game)
    changes = [each for moment in checkpoints.moments() for each in checkpoints.changes(moment)]
    versions = {checkpoints.read(each.new).decode() for each in changes if each.path == "a.js"}
    assert (file.read_text(), versions) == (GAME, {GAME, SHORT})


async def test_a_file_in_an_opened_folder_is_checked_but_a_secret_is_not_read(bench, home):
    file, secret = put(home / ".config/a.js", GAME), put(home / ".config/gh/hosts.yml", GAME)
    set_rules(allow=[f"Write({file.parent})"])
    commands = [run(f"cat > {each} <<'E'\n{SHORT}E") for each in (file, secret)]
    results = await bench.results(*commands, "Done.")
    assert ["stands in for" in each.text for each in results] == [True, False]
    assert [each.read_text() for each in (file, secret)] == [GAME] * 2


async def test_a_placeholder_that_is_moved_over_a_file_is_undone(bench):
    file = put(bench.folder / "my levels.js", GAME.replace("\n", "\r\n"))
    before = file.read_bytes()
    _, moved = await bench.results(write("b.js", SHORT), run("mv b.js 'my levels.js'"), "Done.")
    assert ("my levels.js was undone" in moved.text, file.read_bytes()) == (True, before)


async def test_an_outside_agents_commands_are_checked(bench, monkeypatch):
    file, heard = put(bench.folder / "a.js", GAME), []

    async def play(host):
        if heard:
            heard.append(host.config.prompt.text)
            return
        async with agent_tools(host) as tools:
            for command in (SPELT_OUT[0], SCRIPTED[0], "touch b", "touch b", SCRIPTED[0]):
                heard.append(await tools.step(command.format(SHORT)))

    await Puppet(bench, monkeypatch).turn(play)
    assert ["stands in for 59" in each for each in heard] == [True, False, True, False, False, True]
    assert file.read_text() == GAME
