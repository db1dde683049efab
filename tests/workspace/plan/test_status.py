"""Only evidence proves a feature."""

from studio.workspace.checks.running import check_game
from studio.workspace.duplicate import duplicate
from studio.workspace.plan.status import read_plan
from tests.support.samples.plans import PAGE, lay_shop, put_plan
from tests.support.turns import open_bench


async def test_a_status_follows_the_checks_on_the_present_files(home):
    async with open_bench(home / "Games" / "game") as bench:
        lay_shop(
            bench.folder,
            night="await play.until(({ night }) => night, 2);",
            idle="await play.press('KeyB'); play.expect((await play.state()).coins > 0);",
            empty="await play.state(); play.expect(true);",
            wrong="play.expect(false, 'it rains');",
        )
        names = ("tea", "night", "idle", "empty", "wrong", "missing", "")
        put_plan(bench.game, {f"About {name}": name for name in names})

        async def statuses(game=bench.game):
            return [each.status for each in await read_plan(bench.studio.workspace(game))]

        unchecked = ["unchecked"] * 5 + ["todo"] * 2
        checked = ["proven", "proven", "todo", "todo", "broken", "todo", "todo"]
        assert await statuses() == unchecked
        await check_game(bench.chat.workspace, (), home / "pictures")
        assert await statuses() == checked
        features = await read_plan(bench.chat.workspace)
        assert [each.check for each in features if each.is_weak] == ["idle", "empty"]
        copy = await duplicate(bench.studio.library, bench.game, lambda _: None)
        assert await statuses(copy.game) == checked
        (bench.folder / "index.html").write_text(PAGE + " ")
        assert await statuses() == unchecked
        (bench.folder / "index.html").write_text(PAGE)
        assert await statuses() == checked
