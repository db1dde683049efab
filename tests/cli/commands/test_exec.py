import json
import os
import signal
import socket
import subprocess
import urllib.request

import pytest

from tests.support.machine import (
    STUDIO,
    SYSTEM_PATH,
    mark,
    processes_with,
    put,
    studio_command,
    studio_process,
)
from tests.support.servers.sites import Site
from tests.support.waiting import until


@pytest.fixture
def game(home, monkeypatch):
    (home / "game").mkdir()
    monkeypatch.chdir(home / "game")
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    return home / "game"


@pytest.mark.parametrize("flags", [[], ["--report", "../report.json"]])
def test_streams_pass_through_byte_for_byte(game, flags):
    data = os.urandom(1_000_000)
    command = [*STUDIO, "exec", *flags, "--", "sh", "-c", "cat; echo err >&2; exit 7", "--git"]
    done = subprocess.run(command, input=data, capture_output=True)
    assert (done.returncode, done.stdout == data, done.stderr) == (7, True, b"err\n")


@pytest.mark.parametrize(
    ("words", "status", "named"),
    [
        (["--", "sh", "-c", "kill -9 $$"], 137, ""),
        (["--timeout", "0.2", "--", "sleep", "60"], 124, "time limit"),
        (["--", "no-such-program"], 127, "no-such-program: No such file"),
        (["--"], 125, "Name a program"),
        (["--nope", "--", "true"], 125, "--nope"),
        (["--timeout", "soon", "--", "true"], 125, "soon"),
        (["--env", "A", "--", "true"], 125, "NAME=VALUE"),
        (["--expose", "70000", "--", "true"], 125, "not a port"),
        (["--allow-domain", "a b", "--", "true"], 125, "domain pattern"),
        (["--report", "no/such/place", "--", "touch", "ran"], 125, "report"),
        (["-C", "..", "--", "true"], 125, "home folder"),
    ],
)
def test_each_ending_has_its_status_and_its_sentence(game, words, status, named):
    done = studio_command("exec", *words)
    assert (done.returncode, named in done.stderr, os.listdir(game)) == (status, True, [])
    assert "Traceback" not in done.stderr


def test_flags_become_rules_and_the_report_lists_violations(game, tmp_path):
    for name in ("in/a", "in/secret", "out/fixed"):
        put(tmp_path / name, f"{name}\n")
    with Site() as opened, Site("127.0.0.3") as closed:
        done = studio_command(
            *("exec", "--read", tmp_path / "in", "--write", tmp_path / "out", "--env", "A=b=c"),
            *("--deny-read", tmp_path / "in/secret", "--deny-write", tmp_path / "out/fixed"),
            *("--allow-domain", opened.host, "--report", tmp_path / "report", "--", "sh", "-c"),
            f"echo $A; cat {tmp_path}/in/*; touch {tmp_path}/out/new {tmp_path}/out/fixed .envrc;"
            f"curl -sf {opened.url} {closed.url}",
        )
    assert done.stdout == "b=c\nin/a\nhello"
    assert (tmp_path / "out/new").exists()
    report = json.loads((tmp_path / "report").read_text())
    assert (report["sandboxed"], report["stdout"]) == (True, done.stdout)
    assert [(each["kind"], each["target"]) for each in report["violations"]] == [
        ("network", closed.host),
        ("quarantine", f"{game}/.envrc"),
        ("read", f"{tmp_path}/in/secret"),
        ("write", f"{tmp_path}/out/fixed"),
    ]
    [item] = json.loads(studio_command("quarantine", "--json").stdout)
    assert studio_command("quarantine", "--put-back", item["id"]).returncode == 0
    assert os.listdir(game) == [".envrc"]


def test_a_run_cannot_redirect_a_report_that_lies_in_the_game(game, home):
    kept = put(home / "notes", "mine")
    plant = ["exec", "--report", "r.json", "--", "ln", "-sf", kept, "r.json"]
    assert [studio_command(*plant).returncode for _ in range(2)] == [0, 125]
    assert kept.read_text() == "mine"


def test_a_game_that_was_used_before_is_protected_under_a_wider_opening(game, tmp_path):
    kept = put(tmp_path / "kept/index.html").parent
    assert studio_command("exec", "-C", kept, "--", "true").returncode == 0
    script = f"touch {kept}/a && ! mkdir -p {kept}/.claude/b"
    assert studio_command("exec", "--write", tmp_path, "--", "sh", "-c", script).returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
async def test_the_tree_dies_with_the_studio(game, number):
    seconds = mark()
    with studio_process(
        "exec", "--", "sh", "-c", f"setsid sleep {seconds} & sleep {seconds}"
    ) as studio:
        await until(lambda: len(processes_with(seconds)) == 2)
        studio.send_signal(number)
        await until(lambda: not processes_with(seconds))
        assert studio.communicate(timeout=20)[1] == ""
    if number != signal.SIGKILL:
        assert (studio.returncode, os.listdir(game)) == (128 + number, [])


def test_an_exposed_port_has_the_same_number_outside(game):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    put(game / "index.html", "my game")
    serve = ["python3", "-u", "-m", "http.server", "-b", "127.0.0.1", port]
    with studio_process("exec", "--expose", port, "--", *serve) as studio:
        assert "Serving" in studio.stdout.readline()
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/") as reply:
            assert reply.read() == b"my game"


def test_a_relative_deny_holds_whichever_folder_it_was_meant_from(game, monkeypatch):
    put(game / "a", "A")
    put(game / "b", "B")
    put(game / "c", "C")
    monkeypatch.chdir(game.parent)
    denies = ["--deny-read", "a", "--deny-read", "game/b"]
    assert studio_command("exec", "-C", "game", *denies, "--", "cat", "a", "b", "c").stdout == "C"


def test_a_file_given_as_input_cannot_be_written(game, home):
    notes = put(home / "notes", "mine")
    with notes.open() as file:
        command = [*STUDIO, "exec", "--", "sh", "-c", "cat; echo changed > /dev/stdin"]
        assert subprocess.run(command, stdin=file, capture_output=True).stdout == b"mine"
    assert notes.read_text() == "mine"


def test_the_command_learns_when_its_reader_has_gone(game):
    with studio_process("exec", "--report", "../report", "--", "yes") as studio:
        assert studio.stdout.readline() == "y\n"
        studio.stdout.close()
        assert studio.wait(30) == 128 + signal.SIGPIPE


def saved_versions(folder, name):
    """Rewind to each checkpoint in turn, and gather what the file is there."""
    found = set()
    for each in json.loads(studio_command("history", folder, "--json").stdout):
        assert studio_command("rewind", folder, each["id"]).returncode == 0
        found.add((folder / name).read_text() if (folder / name).exists() else None)
    return found


@pytest.mark.parametrize("flags", [["-C", "game"], ["-C", "other", "--write", "game/art"]])
def test_a_game_that_has_checkpoints_is_saved_before_it_can_be_changed(game, monkeypatch, flags):
    fox = put(game / "art/fox.txt", "first")
    put(game.parent / "other/notes.txt")
    monkeypatch.chdir(game.parent)
    assert studio_command("checkpoint", game).returncode == 0
    fox.write_text("second")
    done = studio_command("exec", *flags, "--", "rm", fox)
    assert (done.returncode, done.stderr, fox.exists()) == (0, "", False)
    assert saved_versions(game, "art/fox.txt") == {"first", "second"}
    assert json.loads(studio_command("history", "other", "--json").stdout) == []


def test_what_cannot_be_saved_is_named_and_stays_writable_unless_denied(game):
    head = put(game / "engine/.git/HEAD", "mine")
    assert studio_command("checkpoint", game).returncode == 0
    done = studio_command("exec", "--deny-write", "engine", "--", "rm", head)
    assert (done.returncode, "No checkpoint holds" in done.stderr) == (1, False)
    done = studio_command("exec", "--", "rm", head)
    assert f"No checkpoint holds {head.parent}, as it is the history of" in done.stderr
    assert (done.returncode, head.exists()) == (0, False)


def test_a_game_is_saved_though_it_has_just_been_renamed(game):
    put(game / "fox.txt", "first")
    assert studio_command("checkpoint", game).returncode == 0
    moved = game.rename(game.with_name("renamed"))
    put(moved / "fox.txt", "second")
    assert studio_command("exec", "-C", moved, "--", "rm", "fox.txt").returncode == 0
    assert saved_versions(moved, "fox.txt") == {"first", "second"}
