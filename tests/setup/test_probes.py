import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from studio.base.config.settings import Settings, save_settings, settings_path
from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice
from studio.cli.arguments import parse_arguments
from studio.cli.commands import doctor
from studio.npm.node_download import download_node
from studio.sandbox.host import user_namespaces
from studio.sandbox.host.locations import tools_folder
from studio.sandbox.host.system_packages import manager_of
from studio.sandbox.linux.problems import problem_from
from studio.setup import preview_check
from studio.setup.checks import Checks
from studio.setup.fixing import apply_remedy
from studio.setup.folder_check import find_folder_problem
from studio.setup.node_check import find_node_problem
from studio.setup.screen_check import find_screen_problem
from tests.setup.machines import everything_in, path_without, publish_node, stand_in
from tests.support.machine import STUDIO, put, studio_command
from tests.support.servers.sites import Site

HOSTED = ModelChoice("anthropic", "https://models.example.test", "never-asked")


@pytest.mark.parametrize(
    ("node", "npm", "code"),
    [
        ("echo v22.12.0", "echo 10.9.0", None),
        ("echo v20.19.1", "echo warning; echo 10.9.0", None),
        ("exit 1", "echo 10.9.0", "node_missing"),
        ("echo v18.19.0", "echo 9.2.0", "node_too_old"),
        ("echo v22.11.0", "echo 10.9.0", "node_too_old"),
        ("echo v24.0.0", None, "package_manager_missing"),
        ("echo v24.0.0", "echo 6.14.18", "package_manager_too_old"),
    ],
)
async def test_node_and_npm_are_judged_by_running_them(tmp_path, monkeypatch, node, npm, code):
    monkeypatch.setenv("PATH", path_without(tmp_path, "npm"))
    stand_in(tmp_path, "node", node)
    if npm:
        stand_in(tmp_path, "npm", npm)
    problem = await find_node_problem()
    assert (problem and problem.code) == code


async def test_a_downloaded_node_runs_in_the_sandbox_which_can_do_no_more_with_it(
    bench, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", path_without(tmp_path, "node", "npm"))
    with Site() as site:
        monkeypatch.setenv("NODEJS_ORG_MIRROR", publish_node(site))
        told = []
        await download_node(lambda _, done: told.append(done))
    assert await find_node_problem() is None
    assert 1 in told
    node, data = Path(tools_folder(), "node/bin/node"), put(home / "studio/data/other")
    sandbox = await bench.chat.workspace.sandboxes.main()
    result = await sandbox.run(f"npm; cat {data}; echo changed >> {node}; node")
    assert result.stdout == "11.2.0\nv24.1.0\n"
    assert "changed" not in node.read_text()


@pytest.mark.parametrize(
    ("extra", "corrupt", "said"),
    [
        ((), True, "checksum"),
        ((("../../../escaped", "x", ""),), False, "outside its own folder"),
        ((("bin/out", "", "../../.."),), False, "outside its own folder"),
    ],
)
async def test_a_bad_download_installs_nothing(home, monkeypatch, extra, corrupt, said):
    with Site() as site:
        monkeypatch.setenv("NODEJS_ORG_MIRROR", publish_node(site, *extra, corrupt=corrupt))
        with pytest.raises(StudioError, match=said):
            await download_node(lambda *_: None)
    assert everything_in(tools_folder()) == []


async def test_a_games_folder_that_has_gone_is_named_and_one_never_made_is_fine(tmp_path):
    root = tmp_path / "games"
    assert find_folder_problem(root, must_exist=False) is None
    assert everything_in(tmp_path) == []
    await apply_remedy(find_folder_problem(root, must_exist=True).remedies[0], print)
    assert find_folder_problem(root, must_exist=True) is None
    (tmp_path / "link").symlink_to(tmp_path / "drive/games")
    for wrong, said in ((tmp_path / "link", "cannot be reached"), (put(root / "f"), "is a file")):
        problem = find_folder_problem(wrong, must_exist=False)
        assert (problem.code, said in problem.detail) == ("games_folder_missing", True)


@pytest.mark.parametrize(
    ("mount", "code"),
    [
        (["--ro-bind", "{}", "{}"], "games_folder_read_only"),
        (["--size", "4096", "--tmpfs", "{}"], "games_disk_full"),
    ],
)
def test_a_read_only_or_full_disk_is_found_by_writing(tmp_path, mount, code):
    ask = "import sys, pathlib; from studio.setup.folder_check import find_folder_problem as find"
    ask += "; print(find(pathlib.Path(sys.argv[1]), must_exist=False).code)"
    words = ["bwrap", "--dev-bind", "/", "/", *(each.format(tmp_path) for each in mount)]
    said = subprocess.check_output([*words, STUDIO[0], "-c", ask, tmp_path / "games"], text=True)
    assert said == f"{code}\n"


async def test_ubuntus_refusal_of_the_preview_gives_a_profile_for_the_studios_command_alone(
    tmp_path, monkeypatch
):
    said = "[1:1:FATAL:credentials.cc(127)] Check failed: . : Permission denied (13)"
    monkeypatch.setattr(
        preview_check, "PROBE", [stand_in(tmp_path, "p", f"echo '{said}'; exit 133")]
    )
    problem = await preview_check.find_preview_problem(thorough=True)
    program = Path(problem.remedies[0].command[-1].split('"')[1])
    assert (problem.code, program.name) == ("apparmor_blocks_preview", "studio")
    assert "from studio.__main__ import main" in program.read_text()


async def test_a_browser_that_is_refused_its_namespaces_is_reported(tmp_path, monkeypatch):
    """The real browser starts as an ordinary user, with and without user namespaces."""
    as_user, probe = ["bwrap", "--unshare-user", "--uid", "1000"], preview_check.PROBE

    async def problem_with(*options):
        words = [*as_user, *options, "--dev-bind", "/", "/", *probe]
        monkeypatch.setattr(preview_check, "PROBE", words)
        return await preview_check.find_preview_problem(thorough=True)

    assert await problem_with() is None
    monkeypatch.setattr(user_namespaces, "sysctl", lambda name: "1")
    monkeypatch.setattr(preview_check, "_PROFILE_FILE", tmp_path / "profile")
    problem = await problem_with("--disable-userns")
    assert (problem.code, "same namespaces" in problem.evidence) == ("preview_sandbox_weak", True)
    put(tmp_path / "profile", problem.remedies[0].command[-1] + "\n")
    assert preview_check._weak_sandbox("").code == "preview_restart_pending"


def test_a_system_with_a_read_only_usr_has_no_package_manager():
    ask = "import platform; platform.freedesktop_os_release = lambda: {'ID': 'arch'}\n"
    ask += "from studio.sandbox.host.system_packages import system_manager as m; print(m())"
    for mount, manager in (("--bind", "pacman"), ("--ro-bind", "None")):
        words = ["bwrap", "--dev-bind", "/", "/", mount, "/usr", "/usr", STUDIO[0], "-c", ask]
        assert subprocess.check_output(words, text=True).strip() == manager
    assert manager_of({"ID": "steamos", "ID_LIKE": "arch"}) is None


def test_a_snap_is_blamed_only_when_the_studio_is_in_it(monkeypatch):
    message = "bwrap: No permissions to create a new namespace"
    monkeypatch.setenv("SNAP", "/snap/some-editor/1")
    assert problem_from(message).code == "user_namespaces_disabled"
    monkeypatch.setattr("sys.executable", "/snap/some-editor/1/bin/python")
    assert problem_from(message).code == "nested_sandbox"


def test_doctor_lists_each_problem_and_mends_the_one_named(tmp_path, monkeypatch):
    save_settings(Settings(models=(HOSTED,)))
    monkeypatch.setenv("PATH", path_without(tmp_path, "bwrap", "node"))
    result = studio_command("doctor", "--json")
    report = json.loads(result.stdout)
    fixes = {each["code"]: each["fixes"] for each in report["problems"]}
    assert (result.returncode, report["ready"], report["capabilities"]["files"]) == (
        1,
        False,
        False,
    )
    assert set(fixes) == {"no_display", "sandbox_tool_missing", "node_missing", "no_keyring"}
    assert "studio doctor --fix node_missing" in [each["command"] for each in fixes["node_missing"]]

    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap", path="/usr/local/bin:/usr/bin"))
    with Site() as site:
        monkeypatch.setenv("NODEJS_ORG_MIRROR", publish_node(site))
        result = studio_command("doctor", "--fix", "node_missing")
    assert (result.returncode, "node_missing" in result.stdout) == (0, False), result.stderr
    assert "the agent can run" in result.stdout
    assert settings_path().exists()


def test_doctor_fails_if_the_fix_did_not_help_however_its_code_was_typed(tmp_path, monkeypatch):
    async def no_help(remedy, report):
        pass

    monkeypatch.setenv("PATH", path_without(tmp_path, "node"))
    monkeypatch.setattr(doctor, "apply_remedy", no_help)
    monkeypatch.setattr(doctor, "SERVICES", ())
    assert doctor.run(parse_arguments(["doctor"])) == 0
    assert doctor.run(parse_arguments(["doctor", "--fix", " Node_Missing"])) == 1


async def test_an_unusable_library_is_one_more_problem(home):
    (home / "studio/data/library.db").mkdir(parents=True)
    assert (await Checks(()).find("games")).code == "storage_failed"


def test_a_wayland_display_that_has_gone_is_no_display(home, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", str(home / "screen"))
    assert find_screen_problem().code == "no_display"
    with socket.create_server(str(home / "screen"), family=socket.AF_UNIX):
        assert find_screen_problem() is None


def test_the_browsers_probe_ends_when_the_studio_that_reads_it_has_gone():
    unread, output = os.pipe()
    os.close(unread)
    with open(output, "wb") as closed:
        done = subprocess.run(preview_check.PROBE, stdout=closed, stderr=closed, timeout=90)
    assert done.returncode == 0
