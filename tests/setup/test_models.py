"""Every address is a test's own, and so is every `ollama` that can be found."""

import asyncio
import os
import shutil
import socket
from types import SimpleNamespace

import pytest

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.records.conversation import ModelChoice
from studio.models.services import Service
from studio.sandbox.host import search_path
from studio.setup.model_check import find_model_problem
from studio.setup.ollama import api, download, machine, program
from studio.setup.ollama.catalogue import GB, GIB
from studio.setup.ollama.machine import memory_bytes
from studio.setup.ollama.program import USUAL_FOLDERS
from tests.support.servers.model_server import ModelServer
from tests.support.servers.ollama_server import (
    TOOLS,
    OllamaServer,
    Trouble,
    install_stand_in,
    stop_stand_ins,
)
from tests.support.waiting import until

MODEL = "qwen3.5:4b"
NO_NETWORK = "pull model manifest: dial tcp: connect: network is unreachable"


@pytest.fixture(autouse=True)
def computer(monkeypatch, home):
    """8 GB of memory, and no Ollama."""
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setattr(search_path, "_of_login_shell", "")
    in_home = {s: [f for f in fs if f[0] != "/"] for s, fs in USUAL_FOLDERS.items()}
    monkeypatch.setattr(program, "USUAL_FOLDERS", in_home)
    monkeypatch.setattr(machine, "SERVICE_HOMES", ())
    monkeypatch.setattr(machine, "memory_bytes", lambda: 8 * GIB)
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))
    yield
    stop_stand_ins(home)


@pytest.fixture
def ollama():
    with OllamaServer() as server:
        yield server


@pytest.fixture
def closed():
    """An address at which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return f"http://127.0.0.1:{taken.getsockname()[1]}"


async def check(url, *saved):
    choices = [ModelChoice("ollama", url, s) if isinstance(s, str) else s for s in saved]
    return await find_model_problem([Service("ollama", "Ollama", "ollama", url, False)], choices)


async def mend(url, *saved):
    told = []
    await (await check(url, *saved)).remedies[0].action(told.append)
    return told


async def failure(url, *saved):
    with pytest.raises(StudioError) as caught:
        await mend(url, *saved)
    return caught.value


def buttons(problem):
    return [remedy.label for remedy in problem.remedies if remedy.action or remedy.command]


def leave_free(monkeypatch, home, size):
    (home / ".ollama/models/blobs").mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))


async def test_a_local_model_with_tools_is_enough(ollama):
    ollama.models = {"plain:latest": ["completion"], "embed:latest": ["embedding"]}
    problem = await check(ollama.url)
    assert (problem.need, problem.code) == ("model", "ollama_no_model")
    assert "build games" in problem.title
    ollama.models["able:latest"] = TOOLS
    assert await check(ollama.url) is None


async def test_nothing_but_this_computer_is_contacted(monkeypatch, ollama):
    asked, look_up = [], socket.getaddrinfo

    def watched(host, *rest, **options):
        asked.append(host)
        return look_up("127.0.0.1", ollama.url.rpartition(":")[2], *rest[1:], **options)

    monkeypatch.setattr(socket, "getaddrinfo", watched)
    away = "http://models.invalid:8000"
    assert await check(away, ModelChoice("ollama", away, "m")) is None
    assert (await check(away)).code == "no_model"
    assert (asked, ollama.requests) == ([], [])
    await check(ollama.url.replace("127.0.0.1", "localhost"))
    assert asked


async def test_only_the_model_in_use_counts(ollama):
    ollama.models = {"mine:latest": TOOLS}
    assert await check(ollama.url, "Mine", "gone") is None
    problem = await check(ollama.url, "gone", "mine")
    assert (problem.code, buttons(problem)) == ("ollama_no_model", ["Download gone"])
    await mend(ollama.url, "gone")
    assert await check(ollama.url, "gone") is None
    assert (await check(ollama.url, "not a name")).code == "ollama_no_model"


async def test_a_saved_model_without_tools_points_to_one_that_has_them(ollama):
    ollama.models = {"plain:latest": ["completion"]}
    await mend(ollama.url, "plain")
    problem = await check(ollama.url, "plain")
    assert buttons(problem) == []
    assert f"Connect {MODEL}" in problem.remedies[0].label


async def test_a_saved_server_that_wants_a_key_counts_as_answering(closed, home):
    install_stand_in(home / "bin")
    with ModelServer(key="canary") as server:
        choice = ModelChoice("openai", f"{server.url}/v1", "m")
        assert await check(closed, choice) is None
    problem = await check(closed, choice)
    assert (problem.code, buttons(problem)) == ("no_model", [])
    assert server.url.removeprefix("http://") in problem.detail


async def test_ollama_is_recognised_behind_its_openai_address(closed, home):
    install_stand_in(home / "bin")
    assert (
        await check(closed, ModelChoice("openai", f"{closed}/v1", "m"))
    ).code == "ollama_stopped"


async def test_a_saved_address_that_cannot_work_is_a_problem_and_not_a_crash(closed):
    problem = await check(closed, ModelChoice("openai", "ftp://", "m"))
    assert (problem.code, "not an address" in problem.detail) == ("no_model", True)


async def test_a_server_that_never_answers_does_not_hold_up_the_check(monkeypatch, home):
    monkeypatch.setattr(api, "ANSWER_SECONDS", 0.1)
    install_stand_in(home / "bin")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        assert [(await check(url)).code, (await check(url, "m")).code] == ["ollama_stopped"] * 2


async def test_another_program_at_ollamas_address_is_not_taken_for_it(home, ollama):
    install_stand_in(home / "bin")
    problem = await check(f"{ollama.url}/elsewhere")
    assert (problem.code, buttons(problem)) == ("no_model", [])
    assert "another program" in problem.detail


@pytest.mark.parametrize(
    ("manager", "release", "ending"),
    [
        ("brew", {}, ("install", "ollama")),
        ("winget", {}, ("--id", "Ollama.Ollama")),
        ("pacman", {"ID": "arch"}, ("--noconfirm", "ollama")),
        ("dnf", {"ID": "fedora", "VERSION_ID": "44"}, ("-y", "ollama")),
        ("zypper", {"ID": "opensuse-tumbleweed"}, ("install", "ollama")),
        ("dnf", {"ID": "fedora", "VERSION_ID": "41"}, ()),
        ("dnf", {"ID": "rocky", "VERSION_ID": "9.4"}, ()),
        ("zypper", {"ID": "opensuse-leap"}, ()),
        ("apt", {"ID": "ubuntu"}, ()),
        (None, {"ID": "nixos"}, ()),
    ],
)
async def test_ollama_is_offered_only_where_it_is_packaged(
    monkeypatch, closed, manager, release, ending
):
    monkeypatch.setattr(program, "system_manager", lambda: manager)
    monkeypatch.setattr(program.platform, "freedesktop_os_release", lambda: release)
    problem = await check(closed)
    remedy = problem.remedies[-1]
    assert (problem.code, remedy.command[-2:]) == ("no_model", ending)
    assert remedy.administrator == (bool(ending) and manager not in ("brew", "winget"))
    assert ending or program.DOWNLOAD_PAGE in remedy.label


@pytest.mark.parametrize(
    ("system", "place"),
    [
        ("linux", ".local/bin/ollama"),
        ("linux", "of-login-shell/ollama"),
        ("darwin", "Applications/Ollama.app/Contents/Resources/ollama"),
        ("win32", "AppData/Programs/Ollama/ollama.exe"),
    ],
)
def test_ollama_is_found_off_a_bare_path_but_not_in_the_current_folder(
    monkeypatch, home, tmp_path, system, place
):
    monkeypatch.setenv("LOCALAPPDATA", str(home / "AppData"))
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    monkeypatch.setattr(search_path, "_of_login_shell", str(home / "of-login-shell"))
    monkeypatch.chdir(tmp_path)
    path = home / place
    install_stand_in(tmp_path).rename(path.name)
    assert program.find_program(system) is None
    install_stand_in(path.parent).rename(path)
    assert program.find_program(system) == str(path)


async def test_a_stopped_ollama_is_started_and_given_a_model(monkeypatch, closed, home):
    install_stand_in(home / "bin")
    for name in ("STUDIO_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "canary")
    monkeypatch.setenv("OLLAMA_HOST", "models.invalid:1")
    monkeypatch.setenv("OLLAMA_MODELS", str(home / "my-models"))
    problem = await check(closed)
    assert (problem.code, buttons(problem)) == ("ollama_stopped", ["Start Ollama"])
    assert not (home / "bin/pids").exists()

    for _ in range(2):
        await problem.remedies[0].action(lambda _: None)
    [pid] = map(int, (home / "bin/pids").read_text().split())
    assert os.getsid(pid) == pid
    variables = (home / "bin/env").read_text()
    assert "canary" not in variables
    assert "STUDIO_" not in variables
    assert "my-models" in variables
    assert "OLLAMA_NOPRUNE" in variables
    assert "OLLAMA_CONTEXT_LENGTH" in variables
    [log] = data_folder("logs").iterdir()
    await until(lambda: closed in log.read_text())

    assert (await check(closed)).code == "ollama_no_model"
    await mend(closed)
    assert await check(closed) is None


@pytest.mark.parametrize(
    ("url", "listens"),
    [("http://0.0.0.0:9", "127.0.0.1:9"), ("http://[::]:9", "[::1]:9")],
)
def test_ollama_is_never_opened_to_the_network(url, listens):
    assert f" at {listens}," in program.start_remedies("ollama", url)[0].about


def test_the_system_service_comes_first_at_its_own_address(monkeypatch, home):
    monkeypatch.setattr(program, "SYSTEMD_RUNS", str(home))
    monkeypatch.setattr(program, "SERVICE_FILES", [home / "ollama.service"])
    usual = "http://127.0.0.1:11434"  # Nothing is sent there.
    assert len(program.start_remedies("ollama", usual)) == 1
    (home / "ollama.service").touch()
    service, _ = program.start_remedies("ollama", usual)
    assert service.administrator
    assert "systemctl start ollama" in service.command[-1]
    assert len(program.start_remedies("ollama", "http://127.0.0.1:9")) == 1


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (["echo 'Error: address already in use' >&2", "exit 1"], "address already in use"),
        (["echo 'HTTPS_PROXY:me:canary@x ftp://me:canary@y'", "exit 1"], "“HTTPS_PROXY: ftp://y”"),
        (["echo 'panic: no key'", "echo 'main.go:12 +0x1d'", "exit 2"], "panic: no key"),
        (
            ["printf 'bad \\377\\033[1m\\n\\n'", "exit 127"],
            "(status 127). It said: “bad \ufffd [1m”",
        ),
    ],
)
async def test_a_start_that_fails_gives_its_last_words(closed, home, script, words):
    install_stand_in(home / "bin", script)
    error = await failure(closed)
    assert (error.code, words in error.message) == ("ollama_start_failed", True)


async def test_a_program_that_cannot_run_says_so(closed, home):
    install_stand_in(home / "bin").write_bytes(b"\0\0\0\0")
    assert "could not start: Exec format error" in (await failure(closed)).message


async def test_an_ollama_that_never_answers_is_ended(monkeypatch, closed, home):
    started, start = [], program.start_daemon
    monkeypatch.setattr(program, "start_daemon", lambda *a: started.append(start(*a)) or started[0])
    monkeypatch.setattr(program, "START_SECONDS", 0)
    install_stand_in(home / "bin", ["exec /bin/sleep 100"])
    assert "did not answer" in (await failure(closed)).message
    assert await until(lambda: started[0].status) == -9


@pytest.mark.parametrize(
    ("memory", "free", "version", "outcome"),
    [
        (7.1, 500, "0.24.0", "qwen3.5:4b"),
        (15.2, 500, "0.17.1-rc2", "qwen3.5:9b"),
        (32, 500, "0.0.0", "qwen3.5:9b"),
        (62, 500, "1.0.0", "qwen3.5:35b"),
        (None, 500, "unknown", "qwen3.5:4b"),
        (62, 7, "0.24.0", "qwen3.5:4b"),
        (62, 500, "0.9.4", "qwen3:8b"),
        (8, 500, "0.9.4", "Ollama is too old"),
        (3.8, 500, "0.24.0", "3.8 GB of memory, which is too little"),
        (62, 4, "0.24.0", "too full: qwen3.5:4b needs 4.4 GB, and 4.0 GB is free"),
    ],
)
async def test_the_offer_suits_the_memory_the_disk_and_the_version(
    monkeypatch, home, ollama, memory, free, version, outcome
):
    monkeypatch.setattr(machine, "memory_bytes", lambda: memory and int(memory * GIB))
    leave_free(monkeypatch, home, free * GB)
    ollama.version = version
    problem = await check(ollama.url)
    if " " in outcome:
        assert (buttons(problem), outcome in problem.detail) == ([], True)
    else:
        assert buttons(problem) == [f"Download {outcome}"]
        assert " GB" in problem.remedies[0].about
    assert ollama.pulls == []


async def test_an_unfinished_download_counts_as_room_by_what_it_holds(monkeypatch, home, ollama):
    leave_free(monkeypatch, home, 4_400_000_000 - 500_000)
    partial = home / ".ollama/models/blobs/sha256-00-partial"
    partial.touch()
    os.truncate(partial, 50_000_000)
    assert buttons(await check(ollama.url, MODEL)) == []
    partial.write_bytes(os.urandom(1_000_000))
    assert buttons(await check(ollama.url, MODEL)) == [f"Download {MODEL}"]


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/\n", {"memory.max": "4096\n"}, 4096),
        ("0::/a/b:c\n", {"a/b:c/memory.max": "max\n", "a/memory.max": "8192\n"}, 8192),
        ("5:cpu:/x\n4:memory:/docker/x\n", {"memory/memory.limit_in_bytes": "4096\n"}, 4096),
        ("4:memory:/\n", {"memory/memory.limit_in_bytes": "9223372036854771712\n"}, None),
        ("0::/a\n", {"a/memory.max": "max\n", "other/memory.max": "4096\n"}, None),
    ],
)
def test_a_containers_limit_counts_as_the_memory(tmp_path, groups, files, limit):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **named}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    with open("/proc/meminfo") as meminfo:
        installed = int(meminfo.readline().split()[1]) * 1024
    assert memory_bytes(tmp_path) == (limit or pytest.approx(installed, rel=0.01))


async def test_progress_covers_all_layers_and_never_goes_back(monkeypatch, ollama):
    monkeypatch.setattr(download, "REPORT_SECONDS", 0)
    told = await mend(ollama.url)
    shares = [progress.done for progress in told if progress.text.startswith("Downloading")]
    assert (shares == sorted(shares), shares[0], shares[-1]) == (True, 0, 1)
    assert (f"Downloading {MODEL}: 1.2 of 3.4 GB", pytest.approx(1.2 / 3.4), None) in told
    assert told[-2:] == [(f"Checking {MODEL}…", None, None), (f"{MODEL} is ready", 1, None)]


async def test_progress_is_not_told_for_every_line(monkeypatch, ollama):
    monkeypatch.setattr(download, "REPORT_SECONDS", 3600)
    assert sum(p.text.startswith("Downloading") for p in await mend(ollama.url)) == 1


async def test_a_canceled_download_hangs_up_and_is_resumed(ollama):
    ollama.troubles = [Trouble("stall", at=40)]
    task = asyncio.create_task(mend(ollama.url))
    await until(lambda: ollama.arrived.get(0) == 40)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(ollama.hung_up.is_set)
    await mend(ollama.url)
    assert ollama.pulls == [(MODEL, 0), (MODEL, 40)]
    assert await check(ollama.url) is None


@pytest.mark.parametrize("kind", ["drop", "end", "stall", "silence", "garble", "error"])
async def test_an_interrupted_download_resumes_by_itself(monkeypatch, ollama, kind):
    if kind in ("stall", "silence"):
        monkeypatch.setattr(download, "STALL_SECONDS", 0.5)
    ollama.troubles = [Trouble(kind, at=30, words="max retries exceeded: unexpected EOF")]
    await mend(ollama.url)
    assert (MODEL, 30) in ollama.pulls
    assert await check(ollama.url) is None


async def test_retries_go_on_only_while_more_arrives(ollama):
    ollama.troubles = [Trouble("drop", at) for at in (10, 20, 30, 40, 50, 60, 60, 60, 60, 60)]
    error = await failure(ollama.url)
    assert [start for _, start in ollama.pulls] == [0, 10, 20, 30, 40, 50, 60, 60, 60]
    assert "Ollama is running" in error.next_step
    assert "carries on" in error.next_step


@pytest.mark.parametrize(
    ("trouble", "code", "words", "pulls"),
    [
        (Trouble("error", 0, "pull model manifest: 412: \n\nThe"), "ollama_too_old", "Update", 1),
        (Trouble("refuse", status=412), "ollama_too_old", "too old", 1),
        (Trouble("error", 9, "write x: no space left on device"), "disk_full", "Free some", 1),
        (Trouble("error", 9, "There is not enough space on the disk."), "disk_full", "disk", 1),
        (
            Trouble("error", 0, "pull model manifest: file does not exist"),
            "unknown_model",
            MODEL,
            1,
        ),
        (Trouble("error", 0, "open {x}: permission denied"), "download_failed", "open {x}", 1),
        (Trouble("refuse", 0, "who are you", 401), "download_failed", "who are you", 1),
        (Trouble("refuse", 0, "busy", 503), "download_failed", "busy", 4),
        (Trouble("error", 0, NO_NETWORK), "download_failed", "internet connection", 4),
        (Trouble("error", 0, "read tcp 10.0.0.2:412: reset"), "download_failed", "reset", 4),
    ],
)
async def test_a_download_that_fails_names_the_cause(ollama, trouble, code, words, pulls):
    ollama.troubles = [trouble] * 9
    error = await failure(ollama.url)
    assert (error.code, words in str(error), len(ollama.pulls)) == (code, True, pulls)


@pytest.mark.parametrize(("can", "code"), [(["completion"], "no_tools"), ([], "download_failed")])
async def test_a_download_is_done_only_if_the_model_reports_tools(ollama, can, code):
    ollama.pulled_can = can
    assert (await failure(ollama.url)).code == code
