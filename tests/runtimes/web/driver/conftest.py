import pytest

from studio.base.records.checks import CheckRun
from studio.runtimes.web.player.client import run_checks
from studio.runtimes.web.preview.source import PLAIN, WebTarget
from studio.sandbox import ProcessSandbox
from tests.support.machine import SYSTEM_PATH, put


@pytest.fixture
def check(home, monkeypatch):
    """Runs checks on a game in one player, and gives the results by name.

    A check that does not export anything is taken as the body of its function.
    """
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    folder = home / "Games" / "game"

    async def check(game, checks, *, beside=None, source=PLAIN):
        for name, text in game.items():
            put(folder / name, text)
        files = {
            f"{name}.check.js": text
            if "export " in text
            else f"export default async function (play) {{ {text} }}"
            for name, text in checks.items()
        }
        runs = [CheckRun(name, files | (beside or {})) for name in checks]
        async with await ProcessSandbox.create(writable_roots=[folder]) as sandbox:
            target = WebTarget(folder, source)
            results = await run_checks(sandbox, target, runs, home / "pictures", lambda _: None)
        return {result.name: result for result in results}

    return check
