"""A game's life on the host: made, saved, rewound, served, copied and packed."""

import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import pytest

from studio.base.errors import StudioError
from studio.files import links
from studio.files.folder import Folder
from studio.files.game_files import GameFiles
from studio.files.names import below
from studio.files.temp_folder import PREFIX, remove_by_names
from studio.files.visible_files import open_file
from studio.games.access.restrictions import Restrictions
from studio.games.checkpoints.rewind.rewind_plan import without_case_duplicates
from studio.games.checkpoints.storage.trees import TreeEntry
from studio.games.library import Game
from studio.games.library.create import create_at
from studio.runtimes.detect import checkpoints_of
from studio.runtimes.interface import SavedVersion
from studio.runtimes.web.build import copy_of
from studio.runtimes.web.export.pack import Pack
from studio.runtimes.web.preview.fence import KEY_HEADER
from studio.runtimes.web.preview.server import PreviewServer
from studio.workspace.export.writer import check_place
from studio.workspace.turn_lock import TurnLock
from tests.games.checkpoints.games import save_as_agents
from tests.support.machine import CANARY, STUDIO, put

AWKWARD = b"a\r\nb\n\x1a\0\xff"  # A text-mode descriptor would change it, or stop at Ctrl-Z.


def contents(game):
    return {p.relative_to(game).as_posix(): p.read_bytes() for p in game.rglob("*") if p.is_file()}


def link_folder(link, target):
    if sys.platform == "win32":
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        link.symlink_to(target)


@pytest.fixture
def checkpoints(game):
    return checkpoints_of(Game("0", game, 0))


def test_the_commands_make_save_and_rewind_a_game(game):
    def studio(*words):
        done = subprocess.run([*STUDIO, *words], capture_output=True, input=b"", timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    assert game.name in studio("new", game)
    before = contents(game)
    saved = json.loads(studio("checkpoint", game, "--json"))
    put(game / "index.html", "broken")
    studio("rewind", game, saved["id"])
    assert contents(game) == before != {}
    history = json.loads(studio("history", game, "--json"))
    assert [each["reason"] for each in history] == ["manual", "before_rewind"]


def test_bytes_letter_case_and_read_only_things_come_back(game, checkpoints):
    for name in ("Hero.png", "art/狐.bin", "run.cmd", "swap"):
        put(game / name, AWKWARD)
    locked = put(game / "locked", "1", 0o444)
    saved, before = checkpoints.save("First", "manual"), contents(game)
    (game / "Hero.png").rename(game / "hero.png")
    (game / "swap").unlink()
    put(game / "swap/inner", "", 0o444).parent.chmod(0o555)
    (game / "art/狐.bin").unlink()
    locked.chmod(0o644)
    put(locked, "2", 0o444)
    changed = contents(game)
    undo = checkpoints.rewind(saved.id)
    assert contents(game) == before
    assert not locked.stat().st_mode & stat.S_IWUSR
    assert checkpoints.save("Again", "manual").content == saved.content
    checkpoints.rewind(undo.id)
    assert contents(game) == changed


def test_a_kept_file_wins_over_its_twin_in_another_letter_case(game, checkpoints):
    put(game / "Art/Hero.png", "old"), put(game / "Art/sky.png", "sky")
    saved = checkpoints.save("First", "manual")
    remove_by_names(game / "Art")
    save_as_agents(checkpoints)
    put(game / "art/hero.png", "mine")
    checkpoints.save("Creator", "manual")
    put(game / "art/hero.png", "the agent's")
    save_as_agents(checkpoints)
    undo = checkpoints.rewind(saved.id, keep=["art/hero.png"])
    assert [(game / name).read_text() for name in ("art/hero.png", "Art/sky.png")] == [
        "mine",
        "sky",
    ]
    with Folder.open(game) as folder:
        assert folder.ignores_case() == (game / "ART").exists() == (len(contents(game)) == 2)
    assert checkpoints.changed_by_hand(undo.id) == []


def test_twin_folders_merge_and_a_kept_file_displaces_a_twin_folder():
    folder, old, mine = (
        TreeEntry("folder", 0o755),
        TreeEntry("file", 0, ("1",)),
        TreeEntry("file", 0, ("2",)),
    )
    target = {"Art": folder, "Art/Hero": old, "Art/sky": old, "Map": folder, "Map/a": old}
    kept = {"art": folder, "art/hero": mine, "map": mine}
    assert without_case_duplicates(target | kept, ["art/hero", "map"]) == kept | {"art/sky": old}
    assert without_case_duplicates(target, ["Art/Hero"]) == target


def test_names_that_only_wsl_makes_and_long_paths_come_back(game, checkpoints):
    paths = ["aux.js", "nul", "dot.", "space ", "/".join(["d" * 90] * 4)]
    for path in paths:
        os.makedirs(os.path.dirname(below(game, path)), exist_ok=True)
        Path(below(game, path)).write_text(path)
    saved = checkpoints.save("First", "manual")
    for path in paths:
        os.unlink(below(game, path))
    checkpoints.rewind(saved.id)
    assert [Path(below(game, path)).read_text() for path in paths] == paths


async def test_a_junction_or_link_out_is_never_followed(game, checkpoints, tmp_path):
    outside = put(tmp_path / "outside/a.txt").parent.resolve()
    put(game / "index.html", "page"), put(game / "art/a.txt", "mine")
    saved, before = checkpoints.save("First", "manual"), contents(game)
    (game / "art").rename(tmp_path / "away")
    link_folder(game / "art", outside)
    with pytest.raises(PermissionError):
        open_file(game, ["art", "a.txt"])
    assert GameFiles(game).listing("").folders == []
    pack = Pack(game, game, "index.html", tmp_path / "pack", None)
    assert [(each.path, each.code) for each in pack.left_out] == [("art", "link_out")]
    undo = checkpoints.rewind(saved.id)
    assert contents(game) == before
    checkpoints.rewind(undo.id)
    assert (game / "art").resolve() == outside
    remove_by_names(game)
    assert (game.exists(), contents(outside)) == (False, {"a.txt": CANARY.encode()})


@pytest.mark.parametrize(
    ("tag", "is_link"),
    [(0, False), (0x9000601A, False), (0xA0000003, True), (0xA000001D, True)],
    ids=["plain", "OneDrive", "junction", "made by WSL"],
)
def test_a_reparse_point_is_a_link_only_if_it_stands_for_another_place(game, tag, is_link):
    class Status(tuple):
        st_reparse_tag, st_mode = tag, stat.S_IFDIR
        st_atime_ns = st_mtime_ns = st_ctime_ns = 7

    seen = links.as_seen(Status(game.stat()))
    assert (stat.S_ISLNK(seen.st_mode), seen.st_mtime_ns) == (is_link, 7)


def test_a_link_for_wsl_has_the_layout_that_wsl_reads():
    data = bytes.fromhex("1d0000a0 0800 0000 02000000") + b"../a"
    assert (links.wsl_link(b"../a"), links.wsl_target(data)) == (data, b"../a")
    for other in (data[:-1], b"\x03" + data[1:], b""):
        with pytest.raises(OSError, match="cannot be read"):
            links.wsl_target(other)


@pytest.mark.parametrize("name", ["..\\secret", "C:secret", "a.txt:stream", "\\\\host\\share\\a"])
def test_a_name_cannot_lead_to_another_folder_drive_or_computer(game, name):
    put(game / "a.txt", "mine"), put(game.parent / "secret")
    if sys.platform != "win32":
        put(game / name)
    with Folder.open(game) as folder, pytest.raises(OSError, match="does not allow"):
        folder.open_file(name)
    with pytest.raises(PermissionError):
        open_file(game, [name])
    assert (GameFiles(game).text(name), GameFiles(game).text("a.txt")) == ("", "mine")


@pytest.mark.parametrize("name", ["con", "Aux.game", "COM1", "what?", "end.", "end ", 'a"b'])
def test_a_name_that_windows_forbids_is_refused_for_a_game_and_a_zip(game, name):
    with pytest.raises(StudioError, match="On Windows a folder’s name cannot"):
        create_at(game / name / "fox", None)
    with pytest.raises(StudioError, match="on Windows a name cannot"):
        check_place(game / name)
    assert list(game.iterdir()) == []
    assert create_at(game / "console 1.5", None).is_dir()


def test_the_pack_keeps_bytes_and_leaves_out_what_windows_cannot_name(game, tmp_path):
    put(game / "index.html", "page"), put(game / "art/a.bin", AWKWARD)
    Path(below(game, "aux.js")).write_text("1")
    pack = Pack(game, game, "index.html", tmp_path / "pack", None)
    assert contents(pack.folder) == {"index.html": b"page", "art/a.bin": AWKWARD}
    assert [(each.path, each.code) for each in pack.left_out] == [("aux.js", "name_forbidden")]
    assert sorted(pack.sizes) == ["art/a.bin", "index.html"]


def test_the_front_page_never_overwrites_its_twin_unsaid(game, tmp_path):
    put(game / "game.html", "<p>game"), put(game / "Index.html", "<p>other")
    pack = Pack(game, game, "game.html", tmp_path / "pack", None)
    packed = contents(pack.folder)
    assert (sorted(packed), packed["index.html"]) == (sorted(pack.sizes), b"<p>game")
    is_said = [each.code for each in pack.check()] == ["index_replaced"]
    assert is_said != (packed.get("Index.html") == b"<p>other")


async def test_a_copy_is_exact_and_is_removed(game, checkpoints):
    put(game / "index.html", "page"), put(game / "art/a.bin", AWKWARD, 0o444)
    saved = SavedVersion(partial(checkpoints.copy_to, checkpoints.save("First", "manual").id))
    sandbox = SimpleNamespace(restrictions=Restrictions)
    for version in (None, saved):
        async with copy_of(sandbox, Game("0", game, 0), version) as copy:
            assert contents(copy) == contents(game)
        assert copy.parent.name.startswith(PREFIX)
        assert not copy.parent.exists()


async def test_the_preview_serves_exact_bytes_and_nothing_hidden(game):
    put(game / "index.html", "page"), put(game / "art/狐.bin", AWKWARD), put(game / ".env")
    server = await PreviewServer.start(game, "0")
    headers, answers = {"Host": server.host, KEY_HEADER: server.key}, []
    async with aiohttp.ClientSession(f"http://127.0.0.1:{server.port}", headers=headers) as client:
        for path in ("/", "/art/狐.bin", "/.env", "/ENV~1", "/art%5C..%5C.env", "/nul"):
            async with client.get(path) as answer:
                answers.append(await answer.read() if answer.ok else answer.status)
    await server.close()
    assert answers == [b"page", AWKWARD, 404, 404, 404, 404]


def test_a_file_that_the_preview_holds_open_can_be_deleted(game):
    with open_file(game, [put(game / "video.webm", AWKWARD).name]) as file:
        (game / "video.webm").unlink()
        assert file.read() == AWKWARD


def test_saves_at_the_same_time_take_turns(game, checkpoints):
    put(game / "a")
    with ThreadPoolExecutor(4) as pool:
        saved = list(pool.map(lambda n: checkpoints.save(str(n), "manual"), range(8)))
    assert {each.id for each in checkpoints.history()} == {each.id for each in saved}


def test_one_turn_at_a_time_holds_a_game():
    first = TurnLock.take("0")
    assert TurnLock.take("0") is None
    first.release()
    TurnLock.take("0").release()
