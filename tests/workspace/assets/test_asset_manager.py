"""Adding, removing and following assets, with real checkpoints and real turns."""

import asyncio
import os
import queue
import stat
import threading
import zipfile

import pytest

from studio.base.errors import StudioError
from studio.base.records.conversation import File
from studio.games.access.restrictions import Restrictions
from studio.workspace.assets import import_scan
from studio.workspace.assets.asset_manager import AssetManager
from studio.workspace.assets.file_watcher import AssetWatcher
from studio.workspace.assets.import_write import find_targets, write_files
from studio.workspace.assets.inventory import take_inventory
from studio.workspace.assets.notes import pending_lines
from studio.workspace.assets.source_tracker import SourceTracker
from tests.support.guarding import set_rules
from tests.support.machine import put
from tests.support.samples.assets import png, wav, zipped
from tests.support.servers.model_server import Say
from tests.support.waiting import until

BLUE, GREEN = png(colour="#0000ff"), png(9, 9, "#00ff00")


@pytest.fixture
def manager(bench):
    return AssetManager(bench.chat.workspace, SourceTracker(bench.folder, lambda _: None))


async def never(taken):
    raise AssertionError(f"Asked about {taken}")


async def replace(taken):
    return taken


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if not p.is_dir())


async def test_only_the_assets_of_a_zip_or_a_folder_get_in(bench, manager, tmp_path):
    link, packed = zipfile.ZipInfo("link.png"), zipfile.ZipInfo("rare.png")
    link.external_attr, packed.compress_type = (stat.S_IFLNK | 0o777) << 16, zipfile.ZIP_BZIP2
    names = [
        *("head/My Hero.png", "head/my-hero.png", "win\\coin.png", "LICENSE", "atlas.json"),
        *("../up.png", "/abs.png", "C:\\drive.png", "a/../../b.png", "．．/wide.png"),
        *("__MACOSX/._a.png", ".DS_Store", ".git/a.png", "a/.Claude/settings.json"),
        *("opencode.json", "package.json", "CLAUDE.md", "index.html", "empty/", link, packed),
    ]
    pack = put(tmp_path / "Art Pack.zip", zipped(dict.fromkeys(names, BLUE)))
    wrapped = put(tmp_path / "b.zip", zipped({"fonts/a.ttf": "x", "__MACOSX/fonts/._a.ttf": "x"}))
    sounds = put(tmp_path / "sounds/jump.wav", wav()).parent
    (sounds / "key.png").symlink_to(put(tmp_path / "secret"))
    os.mkfifo(sounds / "pipe.wav")
    others = [put(tmp_path / "bad.zip"), put(tmp_path / "cover.psd", "8BPS"), tmp_path / "gone.png"]

    locked = bytearray(zipped({"locked.png": BLUE}))
    locked[locked.index(b"PK\1\2") + 8] |= 1
    others.append(put(tmp_path / "locked.zip", bytes(locked)))

    outcome = await manager.add([pack, wrapped, sounds, *others], never)

    art = ["LICENSE.txt", "atlas.json", "file/wide.png", "head/My-Hero.png", "head/my-hero-2.png"]
    assert files_in(bench.folder.parent) == [
        *(f"game/assets/Art-Pack/{name}" for name in (*art, "win/coin.png")),
        *(f"game/assets/{name}" for name in ("cover.psd", "fonts/a.ttf", "sounds/jump.wav")),
    ]
    assert outcome.warnings == [
        "cover.psd: The game cannot show Photoshop files. Save it as PNG, JPEG or WebP instead.",
        "Left out up.png, abs.png, drive.png and 1 more (a path that leads out of the zip).",
        "Left out a.png, settings.json, opencode.json and 1 more (hidden, or a tool’s settings).",
        "Left out link.png and key.png (a link; add the file itself).",
        "Left out rare.png (packed in a rare way; unpack the zip yourself).",
        "Left out CLAUDE.md and index.html (not a picture, sound, font, video, model or map).",
        "Left out pipe.wav (not an ordinary file).",
        "Left out bad.zip (damaged, or not a zip).",
        "Left out gone.png (no longer there).",
        "Left out locked.png (password needed; unpack the zip yourself).",
    ]


async def test_a_zip_that_is_too_much_or_damaged_adds_nothing(
    bench, manager, tmp_path, monkeypatch
):
    monkeypatch.setattr(import_scan, "MAX_FILES", 3)
    monkeypatch.setattr(import_scan, "_FREE_BYTES", 1000)
    damaged = zipped({"a/a.png": BLUE, "a/b/b.png": b"right"}, zipfile.ZIP_STORED)
    for data, words in [
        (zipped({"a.png": bytes(1 << 20)}), "over 100 times its size"),
        (zipped({f"{n}.png": "x" for n in range(4)}), "At most 3 files"),
        (damaged.replace(b"right", b"wrong"), "b.png could not be added: the zip is damaged"),
    ]:
        with pytest.raises(StudioError, match=words):
            await manager.add([put(tmp_path / "a.zip", data)], never)
        assert list(bench.folder.iterdir()) == []
    assert len((await manager.add([put(tmp_path / "a.zip", damaged)], never)).paths) == 2


def test_a_stop_halfway_leaves_the_game_as_it_was(tmp_path):
    with import_scan.ImportScan(tmp_path, stop := threading.Event()) as dropped:
        dropped.look_through([File("a.png", BLUE), File("b.png", BLUE)])
    targets = find_targets(tmp_path, "public/assets", dropped.incoming)
    with pytest.raises(import_scan.Stopped):
        write_files(tmp_path, targets, stop, lambda _: stop.set())
    assert list(tmp_path.iterdir()) == []


async def test_a_file_is_replaced_only_if_asked_and_each_change_can_be_undone(bench, manager):
    hero, new = put(bench.folder / "Assets/Hero.png", png()), [File("hero.png", BLUE)]

    async def cancel(taken):
        assert taken == ["Assets/Hero.png"]

    async def keep_both(_):
        return []

    assert await manager.add(new, cancel) is None
    assert "already" in (await manager.add([File("hero.png", png())], never)).text
    assert (await manager.add(new, keep_both)).paths == ["Assets/hero-2.png"]
    assert hero.read_bytes() == png()
    replaced = await manager.add([*new, File("coin.png", BLUE)], replace)
    assert hero.read_bytes() == BLUE
    put(bench.folder / "mine.txt")
    await manager.undo(replaced)
    assert hero.read_bytes() == png()
    assert [line.split(":")[0] for line in pending_lines(bench.game, Restrictions)] == [
        "Assets/hero-2.png"
    ]

    removed = await manager.remove(list(take_inventory(bench.folder).assets.values()))
    assert files_in(bench.folder) == ["mine.txt"]
    await manager.undo(removed)
    assert files_in(bench.folder) == ["Assets/Hero.png", "Assets/hero-2.png", "mine.txt"]


async def test_nothing_is_written_through_a_link_or_against_a_rule(bench, manager, tmp_path):
    outside, assets = put(tmp_path / "outside/a.png", "mine"), bench.folder / "assets"
    new = [File("a.png", BLUE)]
    assets.symlink_to(outside.parent)
    with pytest.raises(StudioError, match="assets in the game is a link"):
        await manager.add(new, replace)
    assets.unlink()
    assets.mkdir()
    (assets / "a.png").symlink_to(outside)

    bench.chat.use_profile("read-only")
    with pytest.raises(StudioError, match="forbids changing assets/a-2"):
        await manager.add(new, replace)
    bench.chat.use_profile("default")
    assert (await manager.add(new, never)).paths == ["assets/a-2.png"]
    set_rules(deny=["Write(ASSETS)"])
    with pytest.raises(StudioError, match="forbids"):
        await manager.remove(list(take_inventory(bench.folder).assets.values()))
    assert (files_in(outside.parent), outside.read_text()) == (["a.png"], "mine")
    assert files_in(assets) == ["a-2.png", "a.png"]


async def test_files_wait_for_the_turn_and_the_agent_hears_of_them_once(bench, manager):
    said, hold = [], threading.Event()
    manager.on_progress = said.append
    turn = bench.start(Say("Working on it", hold=hold))
    new = [File(f"{n}.png", BLUE) for n in range(39)]
    new[:0] = [File("My Hero.png", png(48, 32)), File("jump.wav", wav()), File("a.m4a", b"")]
    canceled = asyncio.ensure_future(manager.add([File("no.png", BLUE)], never))
    adding = asyncio.ensure_future(manager.add(new, never))
    await until(lambda: said.count("Waiting until the agent has finished…") == 2)
    canceled.cancel()
    assert files_in(bench.folder) == []
    hold.set()
    await turn
    assert len((await adding).paths) == len(files_in(bench.folder)) == 42

    (bench.folder / "assets/0.png").unlink()
    set_rules(deny=["Read(assets/1.png)"])
    await bench.turn("Done")
    heard = bench.server.requests[-1]["messages"][-1]["content"]
    heard = heard if isinstance(heard, str) else heard[0]["text"]
    assert heard.splitlines()[2:7] == [
        "[Assets from the creator, in the game now]",
        '- assets/My-Hero.png: picture, 48×32 px, load it as "assets/My-Hero.png"',
        '- assets/jump.wav: sound, 0.5 s, load it as "assets/jump.wav"',
        "- assets/a.m4a: sound, in AAC format, which the game’s browser cannot use",
        '- assets/2.png: picture, 4×4 px, load it as "assets/2.png"',
    ]
    assert heard.endswith("- 2 more in assets/")
    await bench.turn("Done")
    assert bench.chat.history(turns=1)[1].assets == ()


async def test_an_original_is_copied_again_unless_the_copy_has_changed(bench, manager, tmp_path):
    original, copy = put(tmp_path / "art/a.png", png()), bench.folder / "assets/a.png"
    await manager.add([original], never)
    put(original, BLUE)
    assert (await manager.bring_saved_originals(), copy.read_bytes()) == ([], BLUE)

    original.unlink()
    original.symlink_to(put(tmp_path / "secret"))
    assert (await manager.bring_saved_originals(), copy.read_bytes()) == ([], BLUE)

    original.unlink()
    put(copy, "the agent’s work")
    put(original, GREEN)
    assert await manager.bring_saved_originals() == ["assets/a.png"]
    assert copy.read_text() == "the agent’s work"


def test_saves_are_heard_in_place_by_rename_and_in_new_folders(tmp_path):
    game, heard = put(tmp_path / "game/art/a.png", "1").parents[1], queue.Queue()

    def hears(path, size):
        while getattr(heard.get(timeout=20).assets.get(path), "size", None) != size:
            pass

    watcher = AssetWatcher(game, heard.put)
    try:
        hears("art/a.png", 1)
        hears("art/a.png", 1)  # It is watching now.
        put(game / "art/a.png", "22")
        hears("art/a.png", 2)
        put(game / "art/.a.tmp", "333").replace(game / "art/a.png")
        hears("art/a.png", 3)
        put(game / "new/deep/b.ogg", "1")
        hears("new/deep/b.ogg", 1)
        put(game / "new/deep/b.ogg", "22")
        hears("new/deep/b.ogg", 2)
    finally:
        watcher.close()
