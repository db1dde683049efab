"""What keeps the window quick, checked without a clock. tests/bench/window.py has the times."""

import asyncio
import random
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from studio.base.records import events
from studio.core import Studio
from studio.ui.chat import backlog
from studio.ui.chat.reply import ReplyText
from studio.ui.widgets.glyphs import glyph_icon
from tests.support.waiting import until

# The real command, which quits once the probes that run unasked have finished.
AT_HOME = """
import signal, sys
from studio.__main__ import main
from studio.ui.setup.readiness import Readiness

async def begin(self, begin=Readiness.begin):
    await begin(self)
    print(*sys.modules, f"imports-by:{__import__.__name__}", flush=True)
    signal.raise_signal(signal.SIGTERM)

Readiness.begin = begin
sys.exit(main())
"""
NOT_FOR_HOME = (
    *("yaml", "nodesemver", "pygments"),
    *("PySide6.QtWebEngine", "PySide6.QtNetwork", "PySide6.QtOpenGL", "qtawesome", "qtpy"),
    *("aiohttp", "anthropic", "openai", "ollama", "httpx", "h11", "keyring"),
    *("markdown_it", "pygit2", "tree_sitter", "watchfiles", "dotenv", "studio.setup.model_check"),
    *(
        "studio.chat.turn.",
        "studio.workspace.workspace",
        "studio.guard.gate",
        "studio.models.connect",
    ),
    *(
        "studio.ui.shell.workspace_page",
        "studio.ui.stage",
        "studio.ui.settings",
        "studio.ui.chat",
        "studio.ui.share",
        "studio.workspace.bug_reports",
        "studio.ui.setup.connect_dialog",
    ),
)

BLOCKS = [
    "The fox **jumps** higher,\nand `levels.js` has an island 🦊.\n\n",
    "Done.\n",
    "**Bold** and `code`\n\n",
    "## Level 2\n",
    "Underlined\n---\n",
    "- wind\n- leaves\n  - red\n\n",
    "1. first\n\n2. second\n\n",
    "```js\nlet a;\n\nlet b;\n```\n",
    "    indented\n\n",
    "| Was | Is |\n| --- | --- |\n| 1 | 2 |\n\n",
    "> quoted\n\n",
    "***\n\n",
    "#not a heading, <b>nor</b> [a link](x)\r\n\r\n",
]


def test_home_loads_nothing_that_only_a_game_or_a_turn_needs(qapp, server):
    ended = subprocess.run([sys.executable, "-c", AT_HOME], capture_output=True, text=True)
    loaded = ended.stdout.split()
    assert {"imports-by:__lazy_import__", "imports-by:__import__"} & {*loaded}, "PySide's hook"
    assert (ended.returncode, "studio.ui.home.home_page" in loaded) == (0, True), ended.stderr
    assert [name for name in loaded if f"{name}.".startswith(NOT_FOR_HOME)] == []


def test_an_open_game_loads_no_editor_until_its_tab_is_shown():
    code = "import sys, studio.ui.shell.workspace_page; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    editors = (
        "pygments",
        "studio.ui.stage.files",
        "studio.ui.stage.levels",
        "studio.workspace.editing",
    )
    assert "studio.ui.stage.stage" in loaded
    assert [name for name in loaded if name.startswith(editors)] == []


def test_an_icon_has_its_colour_and_is_sharp_at_twice_the_size(qtbot):
    picture = glyph_icon("stop-fill", "#12ab34").pixmap(QSize(16, 16), 2).toImage()
    assert (picture.width(), picture.pixelColor(16, 16).name()) == (32, "#12ab34")
    assert picture.pixelColor(0, 0).alpha() == 0


async def test_other_work_goes_on_while_a_long_chat_is_read():
    async with Studio(services=()) as studio:
        store = studio.store
        with store.database.transaction():
            said = [store.append("chat", "turn", events.UserMessage("More.")) for _ in range(2001)]
        reading, turns = asyncio.ensure_future(store.whole_history("chat")), 0
        while not reading.done():
            turns += 1
            await asyncio.sleep(0)
        assert reading.result() == said
        assert turns >= 10


def test_a_reply_that_came_in_pieces_is_laid_out_as_one_that_came_whole(qtbot):
    for seed in range(40):
        chance, grown, whole = random.Random(seed), ReplyText(), ReplyText()
        text, end = "".join(chance.choices(BLOCKS, k=14)), 0
        while end < len(text):
            end += chance.choice((1, 3, 12, 90))
            grown.set_markdown(text[:end])
        whole.set_markdown(text)
        assert grown.toHtml() == whole.toHtml(), text
        grown.set_markdown("Something else.")
        assert grown.toPlainText() == "Something else."


def test_the_start_of_a_growing_reply_is_left_alone_and_stays_selected(qtbot):
    reply, text = ReplyText(), "Keep this.\n\n"
    for number in range(20):
        reply.set_markdown(text := text + f"Paragraph {number}.\n\n")
        if number == 5:
            reply.moveCursor(QTextCursor.MoveOperation.Start)
            assert reply.find("Keep this")
    assert reply.textCursor().selectedText() == "Keep this"
    assert reply.toPlainText().endswith("Paragraph 18.\nParagraph 19.")


def test_qts_bindings_are_not_compiled_at_every_start():
    loader = sys.modules["shibokensupport.signature.loader"]
    assert Path(loader.__cached__).is_file()


async def test_a_long_chat_is_built_over_many_turns_of_the_loop_and_in_order(talker, monkeypatch):
    def shown():
        replies = talker.window.findChildren(ReplyText)
        counts.add(len(replies))
        return [each.toPlainText() for each in replies]

    monkeypatch.setattr(backlog, "_SLICE_SECONDS", 0.001)
    chat, counts = talker.window.workspace.chat, set()
    await talker.click("Games")
    await until(lambda: not talker.window.workspace)
    for number in range(200):
        talker.studio.store.append(chat.id, "turn", events.AssistantMessage(str(number)))
    talker.window.open_folder(chat.game.folder)
    await until(shown)
    talker.window.workspace.pane._on_event(events.AssistantMessage("200"))
    await until(lambda: shown() == [*map(str, range(201))])
    assert len(counts - {0, 201}) >= 2
    assert (await talker.find("Chat")).viewport().updatesEnabled()


async def test_one_game_gives_way_to_another_that_takes_several_turns_to_build(talker, home):
    def is_open():
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # As the real loop does.
        return talker.window.windowTitle().startswith("second")

    (home / "second").mkdir()
    talker.window.open_folder(home / "second")
    while talker.window.workspace:
        await asyncio.sleep(0)
    await until(is_open)
