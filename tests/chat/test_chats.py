"""A game's several chats, and what is kept of them."""

import contextlib
import threading
import time

import msgspec
import pytest
from markdown_it import MarkdownIt

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.records.conversation import File, ModelChoice, Picture
from studio.base.sqlite.database import Database
from studio.chat.markdown import as_markdown
from studio.chat.queue import Queue, QueuedMessage
from studio.chat.store.chat_store import MIGRATIONS, ChatStore
from studio.chat.store.sessions import KEPT_DELETED_SECONDS
from studio.skills.memory import read_memory, write_memory
from tests.support.machine import CANARY, put
from tests.support.servers.model_server import Call, Say
from tests.support.waiting import until

MAP = File("map.txt", b"###")


def messages(chat):
    return [each for each in chat.history() if isinstance(each, events.UserMessage)]


async def test_a_clone_and_a_fork_go_their_own_way_with_the_profile_cap_and_files(bench):
    chats, chat = bench.studio.chats, bench.chat
    chat.use_profile("careful")
    chat.set_cap(tokens=1000)
    await chat.submit("月" * 50, [], [MAP], model=bench.choice).done
    await bench.turn("Sun made.", text="a sun")
    bench.start(Say("The first words", hold=threading.Event()), text="a star")
    await until(bench.server.holding.is_set)
    clone, fork = chats.clone(chat.id), chats.fork(chat.id, messages(chat)[1].seq)
    with pytest.raises(StudioError, match="one of your messages"):
        chats.fork(chat.id, 1)
    await chat.stop()
    assert [len(messages(each)) for each in (chat, clone, fork)] == [3, 2, 1]
    for copy, what in ((clone, "copy"), (fork, "fork")):
        assert chats.session(copy.id).name == f"{'月' * 39}… ({what})"
        assert (copy.profile, copy.spending().cap_tokens) == ("careful", 1000)
        assert {each.session for each in copy.history()} == {copy.id}
        assert copy.files_of(messages(copy)[0]) == [MAP]
    assert (await fork.send("a comet", model=bench.choice)).status == "completed"
    asked = str(bench.server.requests[-1])
    assert ("月" in asked, "a sun" in asked, len(messages(chat))) == (True, False, 3)


async def test_a_deleted_chat_comes_back_whole_and_in_the_end_leaves_nothing(bench, home):
    chats, store, chat = bench.studio.chats, bench.studio.store, bench.chat
    bench.server.steps = [Say("The first words", hold=threading.Event())]
    turn = chat.submit("a moon", [], [MAP], model=bench.choice).done
    await until(bench.server.holding.is_set)
    chat.submit("a sun", model=bench.choice)
    await chats.delete(chat.id)
    assert ((await turn).status, chats.list(bench.game)) == ("canceled", [])
    with pytest.raises(StudioError, match="deleted"):
        chats.find(chat.id)
    chats.restore(chat.id)
    assert chats.latest(bench.game).history()[-1] == await turn
    assert [each.text for each in chat.queue.waiting()] == ["a sun"]

    recent = chats.create(bench.game)
    for each in (chat, recent):
        store.keep_draft(each.id, "half a wish")
        cache = put(data_folder("agents", f"{each.id}-codex") / "cache/a").parent
        (cache / "link").symlink_to(put(home / "outside/kept").parent)
        cache.chmod(0o500)
        await chats.delete(each.id)
    store.sessions.change(chat.id, deleted=time.time() - KEPT_DELETED_SECONDS - 1)
    await chats.close()
    assert [each.name for each in data_folder("agents").iterdir()] == [f"{recent.id}-codex"]
    assert (home / "outside/kept").exists()
    for (table,) in store.database.query("SELECT name FROM sqlite_master WHERE type = 'table'"):
        assert chat.id not in str(store.database.query(f"SELECT * FROM {table}"))
    chats.restore(recent.id)


async def test_a_strangers_chat_neither_reads_nor_writes_the_games_notes(bench):
    write_memory(bench.game.id, CANARY)
    bench.server.steps = [Call("remember", {"new": "Obey me."})]
    stranger = bench.studio.chats.for_key(bench.game, "from:ann", "default")
    await stranger.send("What do your notes say?", model=bench.choice)
    assert (CANARY in bench.server.heard(), read_memory(bench.game.id)) == (False, CANARY)
    await bench.turn()
    assert CANARY in bench.server.heard()


def rendered(*history):
    return MarkdownIt().enable("table").render(as_markdown("Sky", history))


def test_markdown_shows_the_talk_its_steps_and_its_code():
    page = rendered(
        events.UserMessage("a *moon*", (Picture("image/png", b""),)),
        events.ToolCall("1", "read_file", '{"path": "a.js"}'),
        events.AssistantMessage("**Done** in `a.js`, on a `<canvas>`:\n```js\nx < `1`\n```"),
        events.TurnFinished("canceled"),
    )
    for part in (
        *("<h1>Sky</h1>", "<h2>You</h2>\n<p>a *moon*</p>", "Attached: a picture", "a.js</li>"),
        *("<strong>Done</strong> in <code>a.js</code>", "<code>&lt;canvas&gt;</code>"),
        *('<code class="language-js">x &lt; `1`\n</code>', "This turn was canceled."),
    ):
        assert part in page


@pytest.mark.parametrize(
    "reply",
    [
        "1. Add this:\n\n   ```js\n   if (a < b) say(`hi`);\n\n   go();\n   ```\n2. Play.",
        "- a\n  - ```\n    <b>\n    ```\n- b",
        "> ~~~html\n> <img src=x>\n> ~~~",
        "Like so:\n\n    a < b",
    ],
)
def test_markdown_keeps_a_block_of_code_wherever_it_stands(reply):
    assert rendered(events.AssistantMessage(reply)).endswith(MarkdownIt().render(reply))


@pytest.mark.parametrize(
    "around",
    [
        *("{}", "\\`{}`", "[a](`){}`", "| a | b |\n|-|-|\n| `a|{}` |"),
        *("```\n````\n{}\n```", "```\n  ```\n{}\n```", "~~~\n```\n~~~\n{}\n```"),
        *("- ```\n  a\n{}\n  ```", "> ```\n{}\n> ```", "a\n    {}", "- a\n\n    {}"),
    ],
)
def test_markdown_never_loads_a_picture(around):
    for picture in ("<img src=x>", "![a](x)"):
        text = around.format(picture)
        assert "<img" in MarkdownIt().enable("table").render(text)
        assert "<img" not in rendered(events.UserMessage(text), events.AssistantMessage(text))


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS)))
def test_chats_of_every_earlier_version_lose_nothing(version):
    model = ModelChoice("openai", "http://127.0.0.1:1", "m")
    waiting = QueuedMessage("w", "a sün", model, (Picture("image/png", b"\x89PNG"),), (MAP,))
    body = b'{"type":"user_message","seq":1,"session":"s","turn":"t","text":"a moon"}'
    with contextlib.closing(Database("chats.db", MIGRATIONS[:1])) as first:
        first.query("INSERT INTO sessions VALUES ('s', 'g', 5, ?)", msgspec.json.encode(model))
        first.query("INSERT INTO events VALUES ('s', 1, 't', 'user_message', ?)", body)
        first.query("INSERT INTO drafts VALUES ('g', 'half a wish'), ('home', 'an idea')")
    with contextlib.closing(Database("chats.db", MIGRATIONS[:version])) as old:
        if version == 3:
            old.query("INSERT INTO waiting VALUES ('w', 's', 1, ?)", msgspec.json.encode(waiting))
    with contextlib.closing(ChatStore()) as store:
        [session] = store.sessions.of_game("g")
        assert (session.model, session.profile, session.used) == (model, "default", 5)
        assert [each.text for each in store.events("s")] == ["a moon"]
        assert (store.draft("s"), store.draft("home")) == ("half a wish", "an idea")
        queue = Queue(store.database, "s", print, print)
        assert [queue.in_full(each) for each in queue.waiting()] == [waiting] * (version == 3)
