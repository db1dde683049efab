import base64
import os
import shlex

import pytest

from studio.base.errors import StudioError
from studio.sandbox.host import search_path
from studio.sandbox.host.system_packages import install_fix, manager_of
from studio.setup import fixing, libraries
from studio.setup.fixing import apply_remedy, elevated
from studio.setup.problems import Problem, Remedy
from studio.setup.report import bug_report
from tests.setup.machines import path_without, stand_in

INSTALL = Remedy("Install", ("installer", "a b"), administrator=True)


@pytest.mark.parametrize(
    ("release", "manager"),
    [
        ({"ID": "debian"}, "apt"),
        ({"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, "apt"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "dnf"),
        ({"ID": "manjaro", "ID_LIKE": "arch"}, "pacman"),
        ({"ID": "opensuse-tumbleweed", "ID_LIKE": "opensuse suse"}, "zypper"),
        ({"ID": "nixos"}, None),
    ],
)
def test_a_distribution_is_known_by_its_family(release, manager):
    assert manager_of(release) == manager


@pytest.mark.parametrize(
    ("manager", "ending", "administrator"),
    [
        ("apt", "DEBIAN_FRONTEND=noninteractive apt-get install -y thing", True),
        ("dnf", "dnf install -y thing", True),
        ("pacman", "pacman -S --needed --noconfirm thing", True),
        ("zypper", "zypper --non-interactive install thing", True),
        ("brew", "brew install thing", False),
        ("winget", "--accept-package-agreements --id thing", False),
    ],
)
def test_each_managers_command_asks_nothing(manager, ending, administrator):
    fix = install_fix(manager, "", "thing")
    assert " ".join(fix.command).endswith(ending)
    assert fix.administrator is administrator


@pytest.mark.parametrize(
    ("manager", "package"),
    [("apt", "libxcb-cursor0"), ("pacman", "xcb-util-cursor"), ("dnf", "cursor.so.0()(64bit)")],
)
def test_a_missing_library_is_named_as_its_distribution_does(monkeypatch, manager, package):
    assert libraries.missing_libraries("window", "x11", "preview") == []
    monkeypatch.setattr(libraries, "system_manager", lambda: manager)
    monkeypatch.setattr(libraries, "_loads", lambda name: name != "libxcb-cursor.so.0")
    assert libraries.missing_libraries("window") == []
    assert (
        libraries.library_remedy(libraries.missing_libraries("x11")).command[-1].endswith(package)
    )


def test_a_command_stays_data_in_the_other_systems_password_prompts():
    command = ["it's", 'a" & do shell script "x', "$(y)"]
    *script, last = elevated(command, "darwin").argv
    assert (shlex.split(last), "$(y)" in " ".join(script)) == (command, False)
    text = base64.b64decode(elevated(["wsl.exe", "it’s", "a b"], "win32").argv[-1]).decode("utf-16")
    assert """Start-Process 'wsl.exe' -ArgumentList 'it’’s "a b"' -Verb RunAs""" in text


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("exit 126", "No password was given"),
        ("echo 'No authentication agent found.'; exit 127", "has no password prompt"),
        ("echo 'sh: 1: tool: not found'; exit 127", "status 127.*not found"),
        ('"$@"', r"status 100\): E: no a b"),
    ],
)
async def test_a_fix_goes_through_the_prompt_and_says_how_it_failed(
    tmp_path, monkeypatch, prompt, said
):
    monkeypatch.setenv("PATH", path_without(tmp_path))
    stand_in(tmp_path, "pkexec", prompt)
    stand_in(tmp_path, "installer", 'echo "E: no $1"; exit 100')
    monkeypatch.setattr(fixing, "is_administrator", lambda: False)
    with pytest.raises(StudioError, match=said):
        await apply_remedy(INSTALL, lambda _: None)


@pytest.mark.parametrize(
    "line",
    [
        "http://ann:hun@canary@proxy.test",
        "via ann:canary@proxy.test:80",
        "password: canary",
        '{"api_key": "canary"}',
        "Authorization: Basic canary",
    ],
)
def test_a_report_hides_a_password_however_it_is_written(line):
    assert "canary" not in bug_report([], line)


def test_a_report_holds_no_secret_and_keeps_the_rest(home, monkeypatch):
    monkeypatch.setenv("STUDIO_API_KEY", "canary-one")
    secrets = ["canary-one", "canary-two", "sk-canary-3-three", "canary-four", "Canary5" * 4]
    evidence = f"bwrap: no {home}/x with canary-one at http://me:canary-two@proxy.test/"
    problem = Problem(
        "sandbox", "a_code", "Title", "There is no choice 'sk-canary-3-three'.", (), evidence
    )
    report = bug_report([problem], f"_authToken=canary-four\nE: {'Canary5' * 4} libxcb-cursor0")
    assert [each for each in secrets if each in report] == []
    assert all(each in report for each in ("[a_code]", "no ~/x", "proxy.test", "libxcb-cursor0"))


@pytest.mark.parametrize(("start_up", "found"), [("echo Welcome", True), ("sleep 600", False)])
def test_the_login_shell_adds_its_toolchains_unless_it_hangs(
    tmp_path, monkeypatch, start_up, found
):
    script = f'{start_up}; PATH=/from/nvm:relative:$PATH; shift 3; eval "$1"'
    monkeypatch.setenv("SHELL", str(stand_in(tmp_path, "shell", script)))
    monkeypatch.setattr(search_path, "SHELL_SECONDS", 20 if found else 0.1)
    for name in ("_asking", "_of_login_shell"):
        monkeypatch.setattr(search_path, name, getattr(search_path, name))
    search_path.ask_login_shell()
    folders = search_path.toolchain_folders()
    assert (folders[0] == "/from/nvm", "relative" in folders) == (found, False)
    assert "/from/nvm" not in os.environ["PATH"]
