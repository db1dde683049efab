import contextlib
import re
import threading
from pathlib import Path

from studio.base.paths import config_file
from studio.games.library import Library
from studio.models.services import Service
from studio.runtimes.detect import checkpoints_of
from studio.workspace.turn_lock import TurnLock
from tests.games.checkpoints.games import agents_step
from tests.rpc.peer import connect
from tests.support.machine import put, studio_command
from tests.support.servers.model_server import ModelServer, Say
from tests.support.waiting import until

SKILL = "---\nname: pink\ndescription: Use to make it pink.\n---\nPaint it pink."


async def test_initialize_gives_the_version_and_exactly_the_documented_methods(peer):
    assert await peer.refusal("initialize", protocol=2, cards="person") == "bad_protocol"
    hello = await peer.call("initialize", protocol=1)
    manual = (Path(__file__).parents[2] / "docs/reference/rpc.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"(?m)^\| `(initialize|\w+/\w+)` \|", manual))
    assert {*hello["methods"], "turn/event", "turn/gap"} == documented
    assert hello["protocol"] == 1
    assert f"up to {hello['limits']['line_bytes'] >> 20} MiB" in manual
    assert await peer.refusal("initialize", cards="person") == "already_initialized"


async def test_a_session_is_resumed_renamed_deleted_and_restored(peer, session, game):
    newer = (await peer.call("sessions/create", game=str(game)))["id"]
    assert (await peer.call("sessions/rename", session=newer, name="Boss"))["name"] == "Boss"
    assert (await peer.call("sessions/resume", game=str(game)))["id"] == newer
    await peer.call("sessions/delete", session=newer)
    assert (await peer.call("sessions/resume", game=str(game)))["id"] == session
    assert await peer.refusal("turns/start", session=newer, input="x") == "no_session"
    restored = await peer.call("sessions/restore", session=newer)
    older = await peer.call("sessions/get", session=session)
    assert await peer.call("sessions/list", game=str(game)) == {"sessions": [restored, older]}
    assert restored["game"] == str(game)


async def test_a_pinned_profile_stays_also_in_a_clone(peer, session, game):
    changed = await peer.call("sessions/set_profile", session=session, profile="careful")
    assert changed["profile"] == "careful"
    pinned = await peer.call("sessions/create", game=str(game), profile="read-only", pinned=True)
    for each in (pinned, await peer.call("sessions/clone", session=pinned["id"])):
        assert each["profile"] == "read-only"
        code = await peer.refusal("sessions/set_profile", session=each["id"], profile="default")
        assert code == "pinned"


async def test_a_chat_is_exported_forked_metered_and_made_a_skill(peer, model, session):
    model.steps[:] = ["Painted."]
    await peer.turn(session, "paint it")
    assert "Painted." in (await peer.call("sessions/export", session=session))["markdown"]
    seq = peer.of("user_message")[0]["seq"]
    fork = (await peer.call("sessions/fork", session=session, seq=seq))["id"]
    assert "Painted." not in (await peer.call("sessions/export", session=fork))["markdown"]
    usage = await peer.call("sessions/set_cap", session=session, tokens=15)
    assert (usage["input_tokens"], usage["cap"]) == (10, {"tokens": 15, "dollars": None})
    assert await peer.refusal("turns/start", session=session, input="x") == "spending_cap"
    await peer.call("sessions/set_cap", session=session)

    model.steps[:] = [Say(SKILL, hold=(hold := threading.Event()))]
    drafting = await peer.ask("skills/draft", session=session)
    await until(model.holding.is_set)
    before = (await peer.call("skills/list"))["skills"]  # The slow call holds up no other.
    hold.set()
    draft = (await peer.answer(drafting))["result"]
    assert await peer.call("skills/save", **draft) == {"name": "pink"}
    assert await peer.refusal("skills/save", **draft) == "skill_exists"
    await peer.call("skills/save", **draft, overwrite=True)
    added = [each for each in (await peer.call("skills/list"))["skills"] if each not in before]
    assert added == [{"name": "pink", "description": draft["description"], "source": "shared"}]
    assert "pink" in [each["name"] for each in (await peer.call("commands/list"))["commands"]]


async def test_checkpoints_are_saved_listed_and_restored(peer, session, game):
    put(game / "a.txt", "old")
    with contextlib.closing(Library()) as library:
        turn = TurnLock.take(library.open(game).id)
    assert await peer.refusal("checkpoints/save", game=str(game)) == "busy"
    assert "working on this game" in studio_command("checkpoint", game).stderr
    turn.release()
    saved = await peer.call("checkpoints/save", game=str(game), label="Good")
    assert await peer.call("checkpoints/list", game=str(game)) == {"checkpoints": [saved]}
    with contextlib.closing(Library()) as library, agents_step(checkpoints_of(library.open(game))):
        put(game / "a.txt", "newer")
    rewound = await peer.call(
        "checkpoints/rewind", session=session, checkpoint=saved["id"], keep_mine=True
    )
    assert ((game / "a.txt").read_text(), rewound["unsure"]) == ("old", ["a.txt"])
    assert (await peer.event("rewound"))["undo"] == rewound["undo"]
    (game / "a.txt").unlink()
    put(game / "a.txt/node_modules/a.js")
    code = await peer.refusal("checkpoints/rewind", session=session, checkpoint=saved["id"])
    assert (code, (await peer.event("rewound", 2))["missed"]) == ("rewind_incomplete", ["a.txt"])


async def test_notes_that_have_changed_are_not_overwritten(peer, game):
    await peer.call("memory/set", game=str(game), text="Pink.", replacing="")
    code = await peer.refusal("memory/set", game=str(game), text="Blue.", replacing="")
    assert code == "memory_changed"
    assert await peer.call("memory/get", game=str(game)) == {"text": "Pink."}


async def test_profiles_are_listed_with_their_tools_and_a_broken_one_is_named(peer):
    put(config_file("profiles") / "odd" / "profile.toml", "tols = []")
    profiles = {each["name"]: each for each in (await peer.call("profiles/list"))["profiles"]}
    assert "tols" in profiles["odd"]["problem"]
    tools = (await peer.call("tools/list", profile="read-only"))["tools"]
    assert sorted(each["name"] for each in tools) == profiles["read-only"]["tools"]
    assert {each["parameters"]["type"] for each in tools} == {"object"}


async def test_local_model_ports_are_probed_only_when_asked():
    with ModelServer() as local:
        service = Service("lmstudio", "LM Studio", "openai", f"{local.url}/v1", False)
        async with connect(services=(service,)) as peer:
            found = await peer.call("capabilities/get")
            assert (found["ready"], found["capabilities"]["files"]) == (True, True)
            listed = await peer.call("models/list")
            assert listed["models"] == []
            assert [each["engine"] for each in listed["engines"]] == ["claude", "codex", "opencode"]
            assert local.paths == []
            models = (await peer.call("models/list", local=True))["models"]
            assert sorted(each["model"] for each in models) == ["m", "m2"]
