import pytest

from studio.runtimes.detect import checkpoints_of
from studio.sandbox import Overlay
from tests.support.machine import put


@pytest.mark.parametrize("is_spawned", [False, True])
async def test_another_game_that_is_opened_to_a_run_is_recorded_like_its_own(bench, is_spawned):
    other = bench.folder.with_name("other")
    fox, head = put(other / "fox.txt", "first"), put(other / "engine/.git/HEAD")
    sandboxes = bench.chat.workspace.sandboxes
    checkpoints = checkpoints_of(sandboxes._library.open(other))
    first = checkpoints.save("first", "manual")
    fox.write_text("second")
    box, opened = await sandboxes.create(), Overlay(writable_roots=[other])
    damage = ["rm", fox, head]
    async with box:
        if is_spawned:
            await (await box.spawn(damage, overlay=opened)).wait()
        else:
            result = await box.run(damage, overlay=opened)
            assert "checkpoints cannot hold engine/.git" in result.violations[0].detail
    assert (fox.exists(), head.exists()) == (False, True)
    checkpoints.rewind(first.id, keep=checkpoints.changed_by_hand(first.id))
    assert fox.read_text() == "second"
