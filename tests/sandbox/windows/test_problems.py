import io
import tarfile

import pytest

from studio.sandbox import ProcessSandbox, SandboxError, SetupProblem
from studio.sandbox.host import recovery, wsl_node
from studio.sandbox.windows import machine, wsl
from studio.sandbox.windows.session import WslSession
from studio.setup.sandbox_check import forget_findings
from tests.support.machine import put

HEAD = "  NAME   STATE   VERSION\n"
FAILED = "Der Vorgang ist ungültig.\nFehlercode: Wsl/Service/CreateInstance/CreateVm/{}\n"
INSTALL = (("--install", "--no-distribution"), True)
UBUNTU = (
    ("--install", "Ubuntu-24.04", "--name", "Playpen", "--version", "2", "--no-launch"),
    False,
)
AS_ROOT = ("--distribution", "Ubuntu", "--user", "root", "--exec")


async def problem(**rules):
    with pytest.raises(SetupProblem) as raised:
        await ProcessSandbox.create(**rules)
    return raised.value


@pytest.mark.parametrize(
    ("state", "code", "fix"),
    [
        ({"list": ["Not installed. https://aka.ms/wslinstall\n", 1]}, "wsl_missing", INSTALL),
        ({"list": ["    --exec, -e <CommandLine>\n--list --online\n", 1]}, "wsl_missing", INSTALL),
        ({"list": ["使用 'wsl.exe --list --online'\n", 255]}, "wsl_no_distribution", UBUNTU),
        ({"list": [f"{HEAD}* docker-desktop  Running  2\n", 0]}, "wsl_no_distribution", UBUNTU),
        (
            {"list": [f"{HEAD}* Debian  Stopped  1\n", 0]},
            "wsl_1",
            (("--set-version", "Debian", "2"), False),
        ),
        ({"start": FAILED.format("HCS_E_HYPERV_NOT_INSTALLED")}, "virtualisation_off", INSTALL),
        ({"start": FAILED.format("HCS_E_SERVICE_NOT_AVAILABLE")}, "wsl_missing", INSTALL),
        (
            {"start": "https://aka.ms/wsl2kernel\n", "is_old": True},
            "wsl_outdated",
            (("--update",), True),
        ),
        ({"start": FAILED.format("E_UNEXPECTED")}, "wsl_broken", (("--update",), True)),
    ],
)
async def test_each_broken_wsl_is_named_with_its_fix(windows, state, code, fix):
    windows.set(**state)
    found = await problem()
    program, *arguments = found.fixes[0].command
    assert (found.code, (tuple(arguments), found.fixes[0].administrator)) == (code, fix)
    assert program == str(windows.system / "wsl.exe")
    assert (state.get("start") or state["list"][0]).strip() in found.evidence


async def test_a_pending_restart_is_blamed_only_when_wsl_cannot_start(windows, monkeypatch):
    monkeypatch.setattr(machine, "restart_is_pending", lambda: True)
    assert wsl.choose_distribution() == "Ubuntu"
    windows.set(start=FAILED.format("HCS_E_SERVICE_NOT_AVAILABLE"))
    assert (await problem()).code == "restart_pending"
    windows.set(list=["WSL_E_DEFAULT_DISTRO_NOT_FOUND\n", 255])
    assert (await problem()).code == "restart_pending"


def test_a_usable_distribution_is_preferred_to_an_unusable_default(windows):
    rows = "* docker-desktop  Running  2\n  Old  Stopped  1\n  Ubuntu-24.04  Wird ausgeführt  2\n"
    windows.set(list=[HEAD + rows, 0])
    assert wsl.choose_distribution() == "Ubuntu-24.04"


async def test_the_stub_is_asked_only_what_it_answers_at_once_and_only_on_checking_again(windows):
    windows.set(stub=True)
    assert [(await problem()).code, (await problem()).code] == ["wsl_missing"] * 2
    assert recovery.quarantined() == []
    assert [each["arguments"] for each in windows.calls] == [["--status"]]
    forget_findings()
    await problem()
    assert [each["arguments"] for each in windows.calls] == [["--status"]] * 2


async def test_a_stub_that_prompts_at_every_command_is_not_waited_for(windows):
    windows.set(stub="switched on")
    found = await problem()
    assert (found.code, found.fixes[0].command[1:]) == ("wsl_outdated", ("--update",))
    assert [each["arguments"] for each in windows.calls] == [["--status"]]


def test_a_wsl_that_is_slow_to_give_its_status_is_still_used(windows, monkeypatch):
    monkeypatch.setattr(wsl, "STATUS_SECONDS", 0.2)
    windows.set(is_slow=True)
    assert wsl.choose_distribution() == "Ubuntu"


async def test_a_linux_with_no_user_gives_way_to_one_of_the_studios_own(windows, tmp_path):
    windows.set(user="root")
    found = await problem()
    assert (found.code, found.fixes[0].command[1:]) == ("wsl_no_distribution", UBUNTU[0])

    settings = put(tmp_path / "etc/wsl.conf", "[boot]\nsystemd=true")
    useradd = put(tmp_path / "useradd", '#!/bin/sh\necho "$@" >> /home/added', 0o755)
    mounts = ["--bind", settings.parent, "/etc", "--ro-bind", useradd, "/usr/sbin/useradd"]
    rows = f"{HEAD}* Ubuntu  Stopped  2\n  Playpen  Stopped  2\n"
    for _ in range(2):
        windows.set(name="Playpen", list=[rows, 0], mounts=[*map(str, mounts)])
        WslSession().close()
    assert settings.read_text() == "[boot]\nsystemd=true\n[user]\ndefault=playpen\n"
    assert (windows.linux / "home/added").read_text().split().count("playpen") == 1
    calls = [" ".join(each["arguments"]) for each in windows.calls]
    assert calls.count("--terminate Playpen") == 1
    assert calls[-1].startswith("--distribution Playpen --cd / --user playpen --exec")


async def test_with_no_wsl_nothing_runs_and_a_rewind_can_still_go_ahead(windows, game):
    (windows.system / "wsl.exe").unlink()
    assert (await problem()).code == "wsl_missing"
    recovery.stop_runs(str(game))
    assert recovery.quarantined() == []


@pytest.mark.parametrize(
    ("program", "code", "package"),
    [("python3", "wsl_python_missing", "python"), ("bwrap", "sandbox_tool_missing", "bubblewrap")],
)
async def test_what_linux_lacks_is_installed_there_as_root(windows, program, code, package):
    windows.uninstall(program)
    found = await problem()
    fix = found.fixes[0]
    assert (found.code, fix.command[1:6], fix.administrator) == (code, AS_ROOT, False)
    assert package in fix.command[-1]


async def test_a_game_on_a_network_drive_is_refused(windows):
    assert (await problem(writable_roots=[windows.share])).code == "game_on_network_drive"


async def test_the_check_refuses_a_sandbox_in_which_a_windows_program_starts(windows, unproven):
    windows.put_program("hostname.exe", "#!/bin/sh\n")
    found = await problem()
    assert (found.code, "start-windows-program" in found.evidence) == ("sandbox_broken", True)
    windows.put_program("hostname.exe", "MZ\0")
    await (await ProcessSandbox.create()).close()


async def test_the_check_refuses_drives_that_are_mounted_in_a_system_folder(windows, unproven):
    wslpath = (windows.system / "tools/wslpath").read_text()
    windows.put_program("tools/wslpath", wslpath.replace("/win/c", "/opt/c"))
    windows.set(mounts=["--tmpfs", "/opt", "--bind", "/", "/opt/c"])
    found = await problem()
    assert (found.code, "read-canary" in found.evidence) == ("sandbox_broken", True)


def node_archive(path, script):
    with tarfile.open(path, "w:gz") as archive:
        for name in ("node", "npm"):
            entry = tarfile.TarInfo(f"node-v99.0.0-linux-x64/bin/{name}")
            entry.size, entry.mode = len(script), 0o755
            archive.addfile(entry, io.BytesIO(script))
    return path


async def test_node_is_unpacked_where_runs_find_it_and_a_broken_one_changes_nothing(windows, home):
    windows.uninstall("node", "npm")
    assert await wsl_node.find_node() == (None, False)
    await wsl_node.install_node(node_archive(home / "good.tar.gz", b"#!/bin/sh\necho v99.0.0"))
    with pytest.raises(SandboxError, match="does not start"):
        await wsl_node.install_node(node_archive(home / "bad.tar.gz", b"#!/bin/sh\nexit 1"))
    assert await wsl_node.find_node() == ("v99.0.0", True)
    async with await ProcessSandbox.create() as sandbox:
        assert (await sandbox.run(["node"])).stdout == "v99.0.0\n"
