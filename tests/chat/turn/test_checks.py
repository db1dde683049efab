"""The game's checks in a turn: regressions go back, and no check changes unseen."""

from studio.base.records import events
from studio.base.records.checks import ChangedCheck, CheckNames
from tests.support.machine import put
from tests.support.servers.model_server import Call, Say
from tests.support.turns import edit, run, write

PAGE = """<h1 id="purse">20</h1><script>let coins = 20;
onkeydown = () => { coins -= 12; purse.textContent = coins; };
window.playpen = { state: () => ({ coins }) };</script>"""
BUY = 'export const buy = (play) => play.press("KeyB");'
TEA = """import { buy } from "./shop.js";
export const title = "Tea costs twelve";
export default async function (play) {
  await buy(play);
  const { coins } = await play.state();
  play.expect(coins === 8, `8 are left, not ${coins}`);
}"""
FREE_TEA = write("index.html", PAGE.replace("coins -= 12", ""))


def lay(folder, **more):
    files = {"index.html": PAGE, "checks/tea.check.js": TEA, "checks/shop.js": BUY}
    for name, text in (files | {f"checks/{n}.check.js": t for n, t in more.items()}).items():
        put(folder / name, text)


def nudges(bench):
    return [nudge.text for nudge in bench.of(events.Nudged)]


async def test_a_check_that_a_turn_broke_goes_back_and_an_older_failure_does_not(bench):
    lay(bench.folder, old="export default (play) => play.expect(false, 'never held');")
    ending = await bench.turn(FREE_TEA, "Done.", write("index.html", f"{PAGE}\n"), "Mended.")
    [repair] = nudges(bench)
    assert "“Tea costs twelve” passed before, and now fails. checks/tea.check.js:6" in repair
    assert "8 are left, not 20" in repair
    assert "never held" not in repair
    assert [each.checks.broken for each in bench.of(events.Playtested)] == [("tea",), ()]
    assert ending.checks == CheckNames(passed=("tea",), failed=("old",))


async def test_a_weakened_helper_and_a_removed_check_are_shown_with_their_earlier_versions(bench):
    lay(bench.folder, purse="export default (play) => play.until(({ coins }) => coins === 20, 1);")
    cheat = write("checks/shop.js", 'export const buy = (play) => play.evaluate("coins = 8");')
    calls = Say(calls=[FREE_TEA, cheat, run("rm checks/purse.check.js")])
    ending = await bench.turn(calls, "Done.", "I added free tea.")
    assert ending.checks == CheckNames(passed=("tea",), changed=("purse", "tea"))
    assert bench.of(events.Playtested)[0].checks.changed == (
        ChangedCheck("purse", "purse", removed=True, earlier_passes=True),
        ChangedCheck("tea", "Tea costs twelve", removed=False, earlier_passes=False),
    )
    [doubt] = nudges(bench)
    assert "tea may prove little: it gives no input" in doubt
    assert bench.of(events.Notice) == []  # The last reply may tell of the turn's earlier work.


async def test_the_agent_is_told_once_which_new_checks_pass_too_easily(bench):
    put(bench.folder / "index.html", PAGE.replace("12", "5"))
    idle = TEA.replace("=== 8", "> 0")
    files = [write("checks/shop.js", BUY), write("checks/tea.check.js", TEA)]
    files += [write("checks/idle.check.js", idle), edit("index.html", "-= 5", "-= 12")]
    unknown = Call("run_checks", {"names": ["coffee"]})
    read = Call("read_file", {"path": "index.html"})
    *_, ran, refused = await bench.results(read, Say(calls=[*files, Call("run_checks"), unknown]))
    assert ran.text.splitlines() == [
        "2 of 2 checks passed.",
        "Passed idle: Tea costs twelve",
        "Passed tea: Tea costs twelve",
        "The check idle may prove little: it also passes when none of its input is given, and it "
        "also passes on the game as it was before this turn.",
    ]
    assert (refused.status, nudges(bench)) == ("error", [])
    assert "It has: idle, tea." in refused.text
