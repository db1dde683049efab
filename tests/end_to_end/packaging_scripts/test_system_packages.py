"""What gets installed, and when, with stand-in package managers as the only programs on PATH."""

import os
import shutil
from pathlib import Path

import pytest
import system_needs
import system_packages
import terminal
from system_needs import Need, needs_of

MANAGERS = ["apt-get", "dnf", "pacman", "zypper"]


class Machine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "log"
        self.settled = folder / "settled"
        self.needs = [
            Need("tool", (folder / "installed").exists, dict.fromkeys(MANAGERS, "tool-package"))
        ]

    def add(self, name: str, script: str) -> None:
        program = self.folder / name
        program.write_text(f'#!/bin/sh\necho "{name} $*" >> "{self.log}"\n{script}\n')
        program.chmod(0o755)

    def add_manager(self, name: str = "dnf") -> None:
        self.add(
            name, f'echo chatter; case "$*" in *tool-package) : > {self.folder}/installed; esac'
        )

    def call(self) -> list[str]:
        """Bootstrap once, and return the commands that it ran."""
        self.log.write_text("")
        if missing := system_packages.unmet(self.needs, self.settled):
            system_packages.install(missing, self.settled)
        return self.log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    (tmp_path / "env").symlink_to(shutil.which("env") or "")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    return Machine(tmp_path)


@pytest.mark.parametrize("manager", MANAGERS)
def test_root_installs_what_is_missing_once_and_off_stdout(
    machine: Machine, manager: str, capfd: pytest.CaptureFixture[str]
) -> None:
    machine.add_manager(manager)
    *_, install = machine.call()
    assert (install.split()[0], install.split()[-1]) == (manager, "tool-package")
    assert machine.call() == []
    assert not machine.settled.exists()
    out, err = capfd.readouterr()
    assert (out, "chatter" in err) == ("", True)


@pytest.mark.parametrize(("answer", "times_asked"), [(True, 1), (False, 1), (None, 2)])
def test_another_user_sees_the_command_and_it_runs_only_after_a_yes(
    machine: Machine,
    monkeypatch: pytest.MonkeyPatch,
    capfd: pytest.CaptureFixture[str],
    answer: bool | None,
    times_asked: int,
) -> None:
    shown: list[str] = []
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(terminal, "ask", lambda _: shown.append(capfd.readouterr().err) or answer)
    machine.add_manager()
    machine.add("sudo", 'exec "$@"')
    command = "sudo dnf install -y tool-package"
    assert machine.call()[:1] == ([command] if answer else [])
    assert command in shown[0]
    assert machine.call() == []
    assert len(shown) == times_asked


@pytest.mark.parametrize(("typed", "answer"), [("\n", True), ("no\n", False), ("\x04", None)])
def test_the_question_is_put_only_on_a_terminal(
    monkeypatch: pytest.MonkeyPatch, typed: str, answer: bool | None
) -> None:
    assert terminal.ask("Run them now?") is None
    keyboard, screen = os.openpty()
    with open(screen) as stdin, open(os.dup(screen), "w") as stderr, monkeypatch.context() as patch:
        patch.setattr("sys.stdin", stdin)
        patch.setattr("sys.stderr", stderr)
        os.write(keyboard, typed.encode())
        assert terminal.ask("Run them now?") is answer
    os.close(keyboard)


def test_a_failed_install_is_tried_again_but_not_for_what_is_optional(machine: Machine) -> None:
    machine.needs.append(Need("font", lambda: False, {"dnf": "font-package"}, optional=True))
    machine.add("dnf", "exit 1")
    assert machine.call() == ["dnf install -y tool-package", "dnf install -y font-package"]
    machine.add_manager()
    assert machine.call() == ["dnf install -y tool-package"]
    assert machine.call() == []


def test_an_install_that_succeeds_and_does_not_help_is_not_repeated(machine: Machine) -> None:
    machine.add("dnf", "exit 0")
    assert (len(machine.call()), len(machine.call())) == (1, 0)


def test_an_unknown_system_is_told_what_it_lacks(
    machine: Machine, capfd: pytest.CaptureFixture[str]
) -> None:
    assert machine.call() == []
    assert "lacks: tool" in capfd.readouterr().err


def test_apt_follows_the_t64_renaming_and_mends_an_interrupted_dpkg(tmp_path: Path) -> None:
    sound = [need for need in needs_of("run", lacks_pip=False) if need.name == "libasound.so.2"]
    update, install = system_packages.plan("apt-get", sound, tmp_path)
    assert (update[:2], install[-1]) == (["apt-get", "update"], "libasound2")
    for name in ("info/libssl3t64:amd64.list", "updates/0001"):
        (tmp_path / "var/lib/dpkg" / name).parent.mkdir(parents=True)
        (tmp_path / "var/lib/dpkg" / name).touch()
    mend, _, install = system_packages.plan("apt-get", sound, tmp_path)
    assert (mend, install[-1]) == (["dpkg", "--configure", "-a"], "libasound2t64")


def test_a_node_from_another_source_is_left_alone(machine: Machine) -> None:
    def lacking(job: str) -> set[str]:
        needs = needs_of(job, lacks_pip=False)
        return {need.name for need in system_packages.unmet(needs, machine.settled)}

    machine.add("node", "")
    assert {"bwrap", "npm", "Xvfb"} <= lacking("test")
    assert "node" not in lacking("test")
    assert lacking("run") & {"bwrap", "npm", "git"} == {"bwrap"}


def test_a_library_is_probed_by_loading_it() -> None:
    assert system_needs.library_loads("libnss3.so")
    assert not system_needs.library_loads("libstudio-absent.so.1")
