"""Keeps every test away from the developer's own screen, home, keyring and model accounts.

A test that uses `qtbot` or `qapp`, directly or through a fixture, gets a private X server in
DISPLAY and, if it is async, runs on Qt's event loop. The others get plain asyncio and no screen.
"""

import asyncio
import gc
import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import hypothesis
import pytest

from tests.support import qt

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from tests.support.servers.sites import Site
    from tests.support.turns import Bench

_PERSONAL_VARIABLE = re.compile(
    r"(XDG|QT|QTWEBENGINE|STUDIO|ANTHROPIC|OPENAI|OLLAMA|GNOME_KEYRING|PULSE)_.*"
    r"|(HTTP|HTTPS|ALL|FTP|NO)_PROXY"
    r"|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|SESSION_MANAGER|SSH_AUTH_SOCK|SHELL",
    re.IGNORECASE,
)
_BRIEF_PLAYTESTS = ("chat", "engines", "guard", "ui")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--full", action="store_true", help="add the tests marked `full`, and stress at full size"
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Leave out the tests marked `full`, unless they are asked for."""
    if not config.getoption("--full"):
        long = [item for item in items if item.get_closest_marker("full")]
        items[:] = [item for item in items if not item.get_closest_marker("full")]
        config.hook.pytest_deselected(items=long)


@pytest.fixture(scope="session")
def full(request: pytest.FixtureRequest) -> bool:
    """Whether a stress test runs at its full size, rather than the quick one."""
    return bool(request.config.getoption("--full"))


def pytest_configure(config: pytest.Config) -> None:
    """Isolate the whole process, for collection and the fixtures that outlive one test."""
    folder = tempfile.TemporaryDirectory(prefix="studio-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    for name in [name for name in os.environ if _PERSONAL_VARIABLE.fullmatch(name)]:
        del os.environ[name]
    os.environ.update(_home_variables(Path(folder.name)))
    # A run in a shell's background ignores Ctrl-C, and the tests' children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    # With no address at all, D-Bus would look for the developer's session by itself.
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
    gc.set_threshold(20_000)  # As in the `studio` command.
    _set_up_hypothesis(fresh_inputs=config.getoption("--full"))


def _set_up_hypothesis(*, fresh_inputs: bool) -> None:
    """Give property tests no time limit, and the same inputs on every run but a full one."""
    hypothesis.settings.register_profile(
        "studio",
        derandomize=not fresh_inputs,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    hypothesis.settings.load_profile("studio")


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    """Collect with the garbage collector off: what is loaded now lives for the whole run."""
    gc.disable()
    try:
        return (yield)
    finally:
        _collect_garbage()
        gc.enable()


def _collect_garbage() -> None:
    gc.collect()
    gc.freeze()  # The next collection then sees only what is newer.


def _home_variables(folder: Path) -> dict[str, str]:
    return {"HOME": str(folder), "USERPROFILE": str(folder), "STUDIO_HOME": str(folder / "studio")}


@pytest.fixture(autouse=True)
def home(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Path]:
    """This test's empty HOME, apart from `tmp_path`. STUDIO_HOME is `home / "studio"`."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in _home_variables(folder).items():
            patch.setenv(name, value)
        # With this set, Node takes three times as long to start. `use_real_registry` restores it.
        patch.delenv("NODE_EXTRA_CA_CERTS", raising=False)
        if not _uses_qt(request.node):
            patch.delenv("DISPLAY", raising=False)
            patch.delenv("QT_QPA_PLATFORM", raising=False)
        if "keyring" in sys.modules:  # It remembers the backend that an earlier test chose.
            import keyring.backends.fail

            keyring.set_keyring(keyring.backends.fail.Keyring())
        yield folder


@pytest.fixture(autouse=True)
def no_step_left_open(home: Path) -> Iterator[None]:
    """Fail a test after which a step that it began still records its game."""

    def open_steps() -> set[threading.Thread]:
        return {each for each in threading.enumerate() if each.name == "open step"}

    before = open_steps()
    yield
    if left := open_steps() - before:
        pytest.fail(f"{len(left)} of this test's steps began and never ended.", pytrace=False)


@pytest.fixture(autouse=True)
def brief_playtests(request: pytest.FixtureRequest) -> Iterator[None]:
    """Have a play-test that is given no moves only load the game and watch it for a moment.

    The sandbox, the browser and the report are real; exploring, which takes two thirds of the time,
    is left out. It stays in the folders that test it, and in tests marked `explores`.
    """
    folder = request.path.relative_to(Path(__file__).parent).parts[0]
    if folder not in _BRIEF_PLAYTESTS or request.node.get_closest_marker("explores"):
        yield
        return
    from studio.base.records.playtest import Move
    from studio.runtimes.web.session import WebSession

    play, watching = WebSession.play, [Move(seconds=0.2)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            WebSession,
            "play",
            lambda self, target, pictures, moves: play(self, target, pictures, moves or watching),
        )
        yield


@pytest.fixture(scope="session")
def qapp() -> "QApplication":
    return qt.application()


def _uses_qt(item: pytest.Item) -> bool:
    return "qapp" in getattr(item, "fixturenames", ())


def pytest_asyncio_loop_factories(
    item: pytest.Item,
) -> dict[str, Callable[[], asyncio.AbstractEventLoop]]:
    return {"qt": qt.event_loop} if _uses_qt(item) else {"asyncio": asyncio.new_event_loop}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    """Free a test's Qt objects here. Left alone, they would be collected on any thread."""
    result = yield
    if _uses_qt(item):
        _collect_garbage()
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    """Fail on Qt's warnings in teardown, where lifetime mistakes show and pytest-qt misses them."""
    if not _uses_qt(item):
        return (yield)
    with qt.collect_warnings() as warnings:
        yield
    if warnings:
        pytest.fail("Qt warned during teardown:\n" + "\n".join(warnings), pytrace=False)
    return None


@pytest.fixture
async def bench(home: Path) -> "AsyncIterator[Bench]":
    """A real studio with one empty game, and a scripted model."""
    from tests.support.turns import open_bench

    async with open_bench(home / "Games" / "game") as opened:
        yield opened


@pytest.fixture
def web(monkeypatch: pytest.MonkeyPatch) -> "Iterator[Site]":
    """A company's proxy that answers for every site under example.test."""
    from tests.support.servers.sites import Site

    with Site() as company_proxy:
        monkeypatch.setenv("HTTP_PROXY", company_proxy.url)
        yield company_proxy
