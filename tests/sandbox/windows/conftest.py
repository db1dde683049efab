"""A Windows with WSL, played by this machine. Only `machine`'s answers and wsl.exe are scripted."""

import json
import os
import shutil
from pathlib import Path, PureWindowsPath

import pytest

from studio.sandbox import ProcessSandbox
from studio.sandbox.host import interpreter
from studio.sandbox.windows import canaries, machine, session, wsl

LISTING = "  NAME      STATE           VERSION\n* Ubuntu    Stopped         2\n"
WSLPATH = """#!/bin/sh
case "$2" in C:*) printf '/win/c%s\\n' "${2#C:}" | tr '\\\\' / ;; *) exit 1 ;; esac
"""


class Windows:
    def __init__(self, folder):
        self.system, self.linux, self.share = (folder / name for name in ("System32", "wsl", "nas"))
        self.linux_home = self.linux / "home/tester"
        for each in (self.system / "tools", self.linux_home, self.share):
            each.mkdir(parents=True)
        code = Path(__file__).with_name("stand_in.py").read_text()
        self.put_program("wsl.exe", f"#!{interpreter.python_executable()} -IS\n{code}")
        self.put_program("tools/wslpath", WSLPATH)
        self.put_program("hostname.exe", "MZ\0")
        self._state = {"list": [LISTING, 0], "start": "", "mounts": [], "linux": str(self.linux)}
        self.set(bwrap=shutil.which("bwrap"), stub=False, name="Ubuntu", user="tester")
        self._anchors = {
            self.linux: "\\\\wsl.localhost\\Ubuntu\\",
            self.share: "\\\\nas\\games\\",
            Path("/"): "C:\\",
        }

    def put_program(self, name, text):
        (self.system / name).write_text(text)
        (self.system / name).chmod(0o755)

    def set(self, **state):
        self._state |= state
        wsl.forget()
        (self.system / "state.json").write_text(json.dumps(self._state))

    def uninstall(self, *programs):
        places = (f"{top}/{name}" for top in ("/usr/bin", "/usr/local/bin") for name in programs)
        files = {os.path.realpath(place) for place in places if os.path.exists(place)}
        self.set(mounts=[word for file in files for word in ("--ro-bind", "/dev/null", file)])

    @property
    def calls(self):
        return [json.loads(line) for line in (self.system / "calls").read_text().splitlines()]

    def as_windows(self, path):
        top = next(top for top in self._anchors if Path(path).is_relative_to(top))
        return PureWindowsPath(self._anchors[top], Path(path).relative_to(top))

    def as_native(self, path):
        top = next(top for top, anchor in self._anchors.items() if path.anchor == anchor)
        return str(top.joinpath(*path.parts[1:]))


@pytest.fixture
def windows(tmp_path_factory, monkeypatch):
    made = Windows(tmp_path_factory.mktemp("windows"))
    monkeypatch.setattr(interpreter, "through_wsl", lambda: True)
    monkeypatch.setattr(machine, "system_program", lambda name: str(made.system / name))
    monkeypatch.setattr(machine, "as_windows", made.as_windows)
    monkeypatch.setattr(machine, "as_native", made.as_native)
    monkeypatch.setattr(machine, "local_drives", lambda: ["C", "E"])
    monkeypatch.setattr(session, "_last_seen", [])
    return made


@pytest.fixture
def unproven(monkeypatch):
    monkeypatch.setattr(canaries, "_proven", [])


@pytest.fixture
def game(home):
    (home / "Games/Füchse & co").mkdir(parents=True)
    return home / "Games/Füchse & co"


@pytest.fixture
async def sandbox(windows, game):
    async with await ProcessSandbox.create(writable_roots=[game]) as made:
        yield made
