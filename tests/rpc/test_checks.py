from tests.support.machine import put


async def test_checks_are_run_by_name(peer, game):
    put(game / "index.html", "<p>8</p>")
    put(game / "checks/tea.check.js", "export default (play) => play.expect(true);")
    put(game / "checks/cake.check.js", "export default (play) => play.expect(false);")
    report = await peer.call("checks/run", game=str(game), names=["tea"])
    assert (report["ok"], [check["name"] for check in report["checks"]]) == (True, ["tea"])
    assert await peer.refusal("checks/run", game=str(game), names=["coffee"]) == "no_check"
