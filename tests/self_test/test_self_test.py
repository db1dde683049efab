import asyncio
import contextlib
import json
import os
import socket
import sys
import tempfile

import pytest
from PySide6.QtWidgets import QApplication

from studio.base.errors import StudioError
from studio.sandbox import ProcessSandbox, Refused
from studio.self_test import runner
from studio.self_test.report import as_text
from studio.self_test.sandbox_trials import try_sandbox
from tests.setup.machines import everything_in, path_without
from tests.support.agents import AGENT_BIN
from tests.support.creator import open_window
from tests.support.machine import CANARY, put, studio_command
from tests.support.waiting import until


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def test_every_step_passes_whatever_the_creators_settings_and_nothing_is_left(tmp_path, full):
    # Not this process's own folders, in which the threads of an earlier test's browser may write.
    home, temporary = tmp_path / "home", tmp_path / "temporary"
    temporary.mkdir()
    env = os.environ | {
        "HOME": str(home),
        "STUDIO_HOME": str(home / "studio"),
        "TMPDIR": str(temporary),
        "PATH": path_without(tmp_path / "bin") + ":/usr/bin:/bin",
    }
    engines = ("claude", "codex", "opencode") if full else ("claude", "codex")
    for engine in engines:
        (tmp_path / "bin" / engine).symlink_to((AGENT_BIN / engine).resolve())
    settings = put(home / "studio/config/settings.toml", "not even TOML")
    result = studio_command("doctor", "--self-test", "--json", seconds=280, env=env)
    report = json.loads(result.stdout)
    assert (result.returncode, report["passed"]) == (0, True), report
    passed = [each["step"] for each in report["steps"] if each["status"] == "passed"]
    assert passed == ["sandbox", "browser", "turn", "playtest", "rewind", "export", *engines]
    assert [each for each in everything_in(home) if each.is_file()] == [settings]
    assert everything_in(temporary) == []


async def test_the_help_menu_runs_it_and_a_failure_gives_a_report_with_no_secret(
    qtbot, home, temporary, tmp_path, monkeypatch
):
    async with open_window() as creator:
        await creator.sees("Protected")
        monkeypatch.setenv("MY_TOKEN", CANARY)
        monkeypatch.setenv("PATH", path_without(tmp_path / "bin", "bwrap"))
        put(tmp_path / "bin/bwrap", f"#!/bin/sh\necho {home}/a {CANARY} >&2; exit 1", 0o755)
        next(each for each in creator.window.actions() if "self-test" in each.text()).trigger()
        await creator.sees("Something did not work")
        await creator.click("Copy report")
        await creator.click("Done")
    report = QApplication.clipboard().text()
    assert "The sandbox: FAILED" in report
    assert "~/a (hidden)" in report
    assert "A turn: not tried. It needs the sandbox." in report
    assert (str(home) in report, CANARY in report) == (False, False)


async def test_stopping_it_leaves_nothing(temporary):
    seen = []
    task = asyncio.create_task(runner.run_self_test(seen.append))
    await until(lambda: seen, 60)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert "export" not in [each.step for each in seen]
    assert everything_in(temporary) == []


CRASH = """
import os
from studio.base.temp_files import temporary_directory
from studio.self_test import __main__ as process

async def crash(_):
    with temporary_directory():
        print("Out of memory", flush=True)
        os._exit(9)

process._run_steps = crash
process.main()
"""


async def test_a_test_that_crashes_has_failed_and_leaves_nothing(temporary, monkeypatch):
    monkeypatch.setattr(runner, "COMMAND", [sys.executable, "-c", CRASH])
    report = as_text(await runner.run_self_test(print))
    assert "status 9.\nOut of memory" in report
    assert report.endswith("The self-test failed.")
    assert everything_in(temporary) == []


async def test_the_canaries_notice_a_sandbox_that_is_too_open_or_too_closed(tmp_path):
    (game := tmp_path / "game").mkdir()
    (outside := tmp_path / "outside").mkdir()
    for rules, wrong in (
        ({"writable_roots": [game, outside]}, "could read outside the game, and could write out"),
        ({"readable_roots": [game]}, "could not write in the game"),
    ):
        async with await ProcessSandbox.create(**rules) as sandbox:
            with pytest.raises(StudioError, match=wrong):
                await try_sandbox(sandbox, game, outside)


async def test_a_port_in_the_sandbox_is_not_taken_for_the_hosts_of_the_same_number(
    tmp_path, monkeypatch
):
    (game := tmp_path / "game").mkdir()
    (outside := tmp_path / "outside").mkdir()
    create_server, inside = socket.create_server, []

    def with_a_twin(address):
        listener = create_server(address)
        with contextlib.suppress(Refused):  # Then it has one already.
            inside.append(sandbox.listen(listener.getsockname()[1]))
        return listener

    async with await ProcessSandbox.create(writable_roots=[game]) as sandbox:
        monkeypatch.setattr(socket, "create_server", with_a_twin)
        assert "blocked 7" in await try_sandbox(sandbox, game, outside)

        def as_if_reached(address):
            listener = with_a_twin(address)
            inside.append(socket.create_connection(listener.getsockname()))
            return listener

        monkeypatch.setattr(socket, "create_server", as_if_reached)
        with pytest.raises(StudioError, match=r"could reach another port\.$"):
            await try_sandbox(sandbox, game, outside)
    for each in inside:
        each.close()
