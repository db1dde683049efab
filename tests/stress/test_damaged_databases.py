"""A damaged database is kept aside, what can be read is saved, and the games still open."""

import contextlib
import random
import sqlite3

import pytest

from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.records.questions import Question
from studio.base.sqlite.damaged_files import damaged_folder, take_notices
from studio.chat.store.chat_store import ChatStore
from studio.core import Studio
from studio.games.access.blocked_log import BlockedAccess, add_blocks, read_blocks
from studio.games.library import Library
from studio.runtimes.detect import checkpoints_of
from tests.support.creator import open_window
from tests.support.guarding import set_rules
from tests.support.machine import put, studio_command
from tests.support.turns import open_bench, write

PAGE, MESSAGES = 4096, 120
SPOIL = {
    "cut in half": lambda data: data[: len(data) // 2 + 100],
    "cut in its header": lambda data: data[:50],
    "garbage": lambda data: random.Random(1).randbytes(len(data)),
    "zeros": lambda data: bytes(len(data)),
    "a bad schema": lambda data: data.replace(b"CREATE TABLE", b"CRE\xffTE TABLE"),
}


def spoil(name, how):
    path = data_folder() / name
    path.write_bytes(spoilt := how(path.read_bytes()))
    return spoilt


def page_with(words):
    def how(data):
        start = data.index(words) // PAGE * PAGE
        return data[:start] + b"\xee" * PAGE + data[start + PAGE :]

    return how


def root_page(name, table):
    with contextlib.closing(sqlite3.connect(data_folder() / name)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table])
    return lambda data: data[: (page - 1) * PAGE] + b"\xee" * PAGE + data[page * PAGE :]


def texts(store, chat):
    return [each.text for each in store.events(chat) if isinstance(each, events.UserMessage)]


@pytest.fixture
def game(home):
    with contextlib.closing(Library()) as library:
        folder = put(home / "game/index.html", '<body style="background:#12ab34">').parent
        made = library.rename(library.open(folder), "Moon hop")
        library.permits(made).give("site", "a.test")
    return made


@pytest.fixture
def chat(game):
    with contextlib.closing(ChatStore()) as store:
        made = store.sessions.create(game.id).id
        for number in range(MESSAGES):
            store.append(made, "t", events.UserMessage(f"Message {number}. " + "words " * 50))
    return made


@pytest.mark.parametrize("how", SPOIL)
async def test_the_game_keeps_its_name_rules_and_checkpoints(game, chat, how):
    saved = checkpoints_of(game).save("Mine", "manual")
    set_rules(game.id, deny=["Read(secret.txt)"])
    add_blocks(game.id, [BlockedAccess("agent", "The agent", "site", "b.test", 1.0)])
    spoilt = {name: spoil(name, SPOIL[how]) for name in ("chats.db", "library.db", "blocked.db")}
    async with Studio(services=()) as studio:
        assert [each.name for each in studio.library.listed()] == ["Moon hop"]
        opened = studio.open_game(game.folder)
        assert checkpoints_of(opened).history() == [saved]
        assert studio.workspace(opened).access.restrictions().hides(game.folder / "secret.txt")
        history = studio.chat_for(opened).history()
        assert bool(history) == (how == "cut in half")
        read_blocks(game.id)
    assert {path.name: path.read_bytes() for path in damaged_folder().glob("*/*.db")} == spoilt
    assert sorted(words.split()[0] for words in take_notices()) == sorted(spoilt)
    async with Studio(services=()) as studio:
        assert studio.chat_for(studio.open_game(game.folder)).history() == history
    assert take_notices() == []


@pytest.mark.parametrize("how", [lambda _: b"", None], ids=["emptied", "a bad page"])
def test_a_game_keeps_its_id_when_the_library_opens_but_has_lost_it(game, how):
    spoil("library.db", how or root_page("library.db", "games"))
    with contextlib.closing(Library()) as library:
        assert library.open(game.folder).id == game.id
        assert library.permits(game).of("site") == (() if how else ("a.test",))


def test_a_bad_page_met_in_use_costs_only_its_rows_and_every_connection_moves_on(chat):
    with contextlib.closing(ChatStore()) as store:
        before = texts(store, chat)
        store.append(chat, "t", events.ApprovalRequested("card", Question("site", "?", "", ())))
        store.append(chat, "t", events.ApprovalAnswered("card", "chat"))
    spoil("chats.db", page_with(b"Message 60. "))
    with contextlib.closing(ChatStore()) as store, contextlib.closing(ChatStore()) as other:
        other.keep_draft("home", "Typed before")
        assert take_notices() == []
        left = texts(store, chat)
        assert MESSAGES - 10 < len(left) < MESSAGES
        assert left == [each for each in before if each in left]
        assert store.cards(chat) == []
        other.append(chat, "t", events.UserMessage("Afterwards"))
        assert (texts(store, chat)[-1], store.draft("home")) == ("Afterwards", "Typed before")
    assert ["may be missing" in words for words in take_notices()] == [True]


def test_a_bad_index_costs_nothing_and_garbled_words_cost_one_message(chat):
    spoil("chats.db", root_page("chats.db", "sqlite_autoindex_events_1"))
    with contextlib.closing(ChatStore()) as store:
        assert len(texts(store, chat)) == MESSAGES
    assert "are whole" in take_notices()[0]
    spoil("chats.db", lambda data: data.replace(b"Message 60.", b'\xff\0"ssage 60'))
    with contextlib.closing(ChatStore()) as store:
        assert len(texts(store, chat)) == MESSAGES - 1


async def test_any_page_of_a_real_chat_may_be_lost_and_the_next_turn_completes(home, full):
    folder = home / "game"
    async with open_bench(folder) as bench:
        await bench.results(*(write(f"{n}.txt", f"{n} " * 700) for n in range(3)), "Done.")
    sound = {name: (data_folder() / name).read_bytes() for name in ("chats.db", "library.db")}
    cases = [(name, at) for name, data in sound.items() for at in range(0, len(data), PAGE)]
    for name, at in cases if full else [("chats.db", sound["chats.db"].index(b"1 1 1 1 "))]:
        for each, data in sound.items():
            put(data_folder() / each, data)
        at -= at % PAGE
        noise = random.Random(at).randbytes(PAGE)
        put(data_folder() / name, sound[name][:at] + noise + sound[name][at + PAGE :])
        async with open_bench(folder) as bench:
            assert (await bench.turn("Hello.")).status == "completed", (name, at)
    assert take_notices()


def test_a_command_says_so_and_does_its_work(game):
    spoil("library.db", SPOIL["garbage"])
    done = studio_command("checkpoint", game.folder)
    assert (done.returncode, len(checkpoints_of(game).history())) == (0, 1)
    assert "library.db was damaged" in done.stderr


async def test_the_window_says_so_at_the_start_and_in_use_and_the_game_plays(qtbot, game, chat):
    spoil("library.db", SPOIL["garbage"])
    spoil("chats.db", page_with(b"Message 115. "))
    async with open_window() as creator:
        await creator.sees("library.db was damaged. Your games are back in the list")
        await creator.click("Carry on")
        await creator.click("Moon hop")
        await creator.sees("chats.db was damaged. Some chats or messages may be missing")
        await creator.click("Carry on")
        await creator.sees_in_game("#12ab34")
