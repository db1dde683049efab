import contextlib
import json
import os

import pytest

from studio.games.checkpoints.exclusions import MAX_FILE_BYTES
from studio.games.library import Library
from tests.support.machine import put, studio_command
from tests.support.samples.games import put_game
from tests.support.samples.plans import put_plan
from tests.support.servers.model_server import Call, ModelServer
from tests.support.turns import run


def as_json(*words):
    done = studio_command(*words, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_rewind_restores_exactly_unless_told_to_keep_mine(tmp_path):
    assert as_json("history", tmp_path) == []
    saved = as_json("checkpoint", tmp_path, "--label", "empty")
    assert (set(saved), saved["reason"]) == ({"id", "created", "label", "reason"}, "manual")
    with ModelServer([run("echo x > agents.js")]) as server:
        studio_command("make", tmp_path, "a first idea", "--base-url", server.url, "--model", "m")
        put(tmp_path / "art.png")
        exact = as_json("rewind", tmp_path, saved["id"])
        assert os.listdir(tmp_path) == []
        as_json("rewind", tmp_path, exact["undo"])
        assert sorted(os.listdir(tmp_path)) == ["agents.js", "art.png"]
        history = as_json("history", tmp_path)
        assert [each["reason"] for each in history] == [
            "manual",
            "turn",
            "turn",
            *["before_rewind"] * 2,
        ]
        kept = studio_command(
            "rewind", tmp_path, history[1]["id"], "--keep-mine", "--chat", "--json"
        )
        assert (kept.returncode, json.loads(kept.stdout)["kept"]) == (0, ["art.png"])
        assert "Changed while a command ran: agents.js." in kept.stderr
        assert os.listdir(tmp_path) == ["art.png"]
        studio_command("make", tmp_path, "another")
        assert "a first idea" not in str(server.requests[-1])
    for words, named in ((["nope"], "no checkpoint"), ([saved["id"], "--chat"], "files alone")):
        refused = studio_command("rewind", tmp_path, *words)
        assert (refused.returncode, named in refused.stderr) == (1, True)


@pytest.mark.full
def test_rewind_deletes_what_a_command_left_unsaved_only_if_told_to(tmp_path):
    saved = as_json("checkpoint", tmp_path)
    os.truncate(put(tmp_path / "mine"), MAX_FILE_BYTES + 1)
    with ModelServer([run(f"truncate -s {MAX_FILE_BYTES + 1} junk")]) as server:
        studio_command("make", tmp_path, "an idea", "--base-url", server.url, "--model", "m")
    assert as_json("rewind", tmp_path, saved["id"])["left_out"] == ["junk", "mine"]
    done = studio_command("rewind", tmp_path, saved["id"], "--delete-unsaved")
    assert ("Deleted for good: junk." in done.stderr, os.listdir(tmp_path)) == (True, ["mine"])


def test_rewind_names_what_it_left_and_fails_if_it_could_not_restore_something(tmp_path):
    tools = put(tmp_path / "tools")
    saved = as_json("checkpoint", tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert as_json("rewind", tmp_path, saved["id"])["left_out"] == ["pipe"]
    tools.unlink()
    put(tools / "node_modules/a.js")
    partly = studio_command("rewind", tmp_path, saved["id"])
    assert (partly.returncode, partly.stdout) == (1, "")
    assert "could not restore tools" in partly.stderr


def test_review_and_improve_print_the_verdict(tmp_path):
    put_game(tmp_path)
    steps = [Call("verdict", {"score": 3, "summary": "Fine.", "nits": ["Dark."]})]
    steps.append(Call("verdict", {"score": 10, "summary": "Perfect."}))
    with ModelServer(steps) as server:
        review = studio_command(
            "review", tmp_path, "--base-url", server.url, "--model", "m", "--tester-model", "t"
        )
        assert (review.returncode, review.stdout) == (0, "Review: 3 out of 10. Fine.\nNit: Dark.\n")
        improve = studio_command("improve", tmp_path, "--rounds", "5")
        assert (improve.returncode, "nothing more to improve" in improve.stderr) == (0, True)
        assert [each["model"] for each in server.requests] == ["t", "m"]


def test_plan_prints_each_feature_with_its_status(tmp_path):
    put_game(tmp_path)
    assert studio_command("plan", tmp_path).stdout == "The game has no plan.\n"
    with contextlib.closing(Library()) as library:
        put_plan(library.open(tmp_path), {"A moon": "moon", "Calm": ""})
    features = json.loads(studio_command("plan", tmp_path, "--json").stdout)["features"]
    assert features == [
        {"title": "A moon", "check": "moon", "status": "todo"},
        {"title": "Calm", "check": None, "status": "todo"},
    ]
