from studio.base.records.checks import CheckRun
from studio.runtimes.web.player.client import run_checks
from studio.runtimes.web.preview.source import PageSource, WebTarget
from studio.sandbox import ProcessSandbox
from tests.runtimes.web.preview.dev_server import DevServer, mapped, replying
from tests.support.machine import SYSTEM_PATH

ISOLATED = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}
CHECK = """export default async function (play) {
  await play.reload();
  play.expect(await play.evaluate("crossOriginIsolated"), "it is isolated");
  await play.press("KeyA");
}"""


async def test_an_isolated_game_is_checked_through_its_dev_server(home, monkeypatch):
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    (folder := home / "Games" / "game").mkdir(parents=True)
    page = replying(
        200, '<script src="game.js"></script>', content_type="text/html", headers=ISOLATED
    )
    async with (
        await ProcessSandbox.create(writable_roots=[folder]) as sandbox,
        DevServer(listener=sandbox.listen()) as server,
    ):
        script = mapped("onkeydown = () => jump();", "game.ts", "AAoBA")
        server.files = {"/base/": page, "/base/game.js": script}
        target = WebTarget(folder, PageSource("base/", (server.port,), root="web"))
        run = CheckRun("jump", {"jump.check.js": CHECK})
        [result] = await run_checks(sandbox, target, [run], home / "pictures", lambda _: None)
    assert "jump is not defined" in result.message
    assert (result.file, result.line) == ("web/game.ts", 21)
