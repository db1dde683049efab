"""Renaming, replacing and slicing assets, with real checkpoints and the real picture worker."""

import codecs
import json

import pytest
from PySide6.QtGui import QImage

from studio.base.errors import StudioError
from studio.pictures.sheets import Size, Slicing, read_sheet, sliced
from studio.workspace.assets.asset_manager import AssetManager
from studio.workspace.assets.editing.editor import AssetEditor
from studio.workspace.assets.editing.references import follow_renames
from studio.workspace.assets.source_tracker import SourceTracker
from tests.support.machine import put
from tests.support.samples.assets import png, wav
from tests.support.samples.sheets import BLUE, GREEN, RED, aseprite_json, strip_of
from tests.support.turns import read

HERO = {"assets/hero.png": "assets/fox.png"}
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{0}"><rect width="99" height="99" fill="blue"/></svg>'  # noqa: E501


@pytest.fixture
def manager(bench):
    return AssetManager(bench.chat.workspace, SourceTracker(bench.folder, lambda _: None))


@pytest.fixture
def editor(bench, manager):
    return AssetEditor(bench.chat.workspace, manager)


def answering(answer):
    async def ask(*_):
        return answer

    return ask


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("file", "text", "outcome"),
    [
        ("a.js", 'load("assets/hero.png?v=2")', "changed"),
        ("src/a.ts", "import url from '../assets/hero.png';", "changed"),
        ("a.js", "`${base}/assets/hero.png`", "changed"),
        ("a.gd", 'preload("res://assets/hero.png")', "changed"),
        ("a.css", "url(assets/hero.png)", "changed"),
        ("a.html", "<img src=/assets/hero.png>", "changed"),
        ("assets/map.json", '{"image": "hero.png"}', "changed"),
        ("map.json", r'{"image": "assets\/hero.png"}', "changed"),
        ("ART-CREDITS.txt", "Files: assets/hero.png, assets/b.svg", "changed"),
        ("a.js", '"old/hero.png", "assets/my-hero.png", "assets/big hero.png"', "left"),
        ("a.js", '"https://example.test/assets/hero.png", "hero.png.map", hero.png', "left"),
        ("a.js", "`assets/${name}.ogg`, `tiles/${n}.png`, `assets/walk${n}.png`", "left"),
        ("node_modules/a/a.js", '"assets/hero.png"', "left"),
        ("a.js", 'folder + "hero.png"', "doubt"),
        ("a.js", "`assets/${name}.png`", "doubt"),
        ("a.js", '"assets/" + names[i] + ".png"', "doubt"),
        ("a.js", "'assets/hero.' + ending", "doubt"),
        ("a.js", 'name + ".png"', "doubt"),
    ],
)
def test_a_rename_changes_what_means_the_file_and_nothing_else(tmp_path, file, text, outcome):
    for each in ("assets/hero.png", "old/hero.png", "assets/big hero.png"):
        put(tmp_path / each, png())
    put(tmp_path / file, f"\n{text}")
    edits, doubts = follow_renames(tmp_path, HERO, "")
    changed = {file: f"\n{text}".replace("hero.png", "fox.png").encode()}
    assert {path: edit.data for path, edit in edits.items()} == (
        changed if outcome == "changed" else {}
    )
    assert doubts == [f"{file}, line 2"] * (outcome == "doubt")


@pytest.mark.parametrize(
    ("mark", "codec"),
    [(b"", "cp1252"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_a_file_keeps_its_encoding_and_line_ends(tmp_path, mark, codec):
    text = '// Café\r\n["a/Hé ro.png", "a/H%C3%A9%20ro.png", "a/H\\u00e9 ro.png"]\r'
    put(tmp_path / "a.js", mark + text.encode(codec))
    edits, _ = follow_renames(tmp_path, {"a/Hé ro.png": "a/fox.png"}, "")
    after = '// Café\r\n["a/fox.png", "a/fox.png", "a/fox.png"]\r'
    assert edits["a.js"].data == mark + after.encode(codec)


@pytest.mark.parametrize("as_array", [False, True])
def test_both_forms_of_aseprites_json_give_the_same_frames_and_tags(as_array):
    tags = [(way, 1, 3, way) for way in ("forward", "reverse", "pingpong", "pingpong_reverse")]
    text = aseprite_json("a.png", 4, *tags, ("stale", 3, 99, "forward"), as_array=as_array)
    sheet = read_sheet(text.replace("\n", "\r\n").encode("utf-16"))
    assert [each.frame.x for each in sheet.frames] == [0, 16, 32, 48]
    runs = [tag.run(4) for tag in sheet.meta.frame_tags]
    assert runs == [[1, 2, 3], [3, 2, 1], [1, 2, 3, 2], [3, 2, 1, 2], [3]]


def test_frames_that_are_named_by_numbers_come_in_the_games_order():
    frames = {str(x): {"frame": {"x": x, "y": 0, "w": 1, "h": 1}} for x in (10, 2, 1)}
    sheet = read_sheet(json.dumps({"frames": frames}).encode())
    assert [each.frame.x for each in sheet.frames] == [1, 2, 10]


async def test_a_rename_takes_the_frames_along_and_is_undone_whole(bench, manager, editor):
    game = bench.folder
    put(game / "assets/hero.png", png())
    put(game / "assets/hero.json", aseprite_json("hero.png", 2))
    put(game / "assets/Taken.png", png())
    put(game / "pack.sh", "cp assets/hero.png assets/hero.json out").chmod(0o755)
    put(game / "a.js", "load(`assets/${name}.png`)")
    before = contents(game)
    for typed, why in (("taken", "already has"), ("fox.jpg", "end in .png"), (" /", "a letter")):
        with pytest.raises(StudioError, match=why):
            editor.path_for("assets/hero.png", typed)
    new = editor.path_for("assets/hero.png", "../Red Fox.PNG")
    assert await editor.rename("assets/hero.png", new, answering(False)) is None
    assert contents(game) == before

    done = await editor.rename("assets/hero.png", new, answering(True))
    assert done.warnings == ["The old name may still be used in a.js, line 1."]
    assert (game / "pack.sh").read_text() == "cp assets/Red-Fox.png assets/Red-Fox.json out"
    assert (game / "pack.sh").stat().st_mode & 0o100
    assert json.loads((game / "assets/Red-Fox.json").read_text())["meta"]["image"] == "Red-Fox.png"
    await manager.undo(done)
    assert contents(game) == before


async def test_a_replacement_fits_the_old_files_place(bench, editor, tmp_path):
    game = bench.folder
    walk = put(game / "walk.png", strip_of(RED, RED))
    frames = put(game / "walk.json", aseprite_json("walk.png", 2, ("run", 0, 1, "forward")))
    icon, code = put(game / "icon.svg", SVG.format(40)), put(game / "a.js", '"jump.ogg"')
    put(game / "jump.ogg", "OggS")

    await editor.replace("walk.png", put(tmp_path / "a.svg", SVG.format(99)), answering(False))
    image = QImage(str(walk))
    assert (image.width(), *(image.pixelColor(x, 8).name() for x in (2, 30))) == (32, BLUE, BLUE)
    larger = put(tmp_path / "b.png", strip_of(GREEN, BLUE, side=32))
    await editor.replace("walk.png", larger, answering(True))
    assert [each.frame.x for each in read_sheet(frames.read_bytes()).frames] == [0, 32]
    put(tmp_path / "b.json", aseprite_json("b.png", 4))
    done = await editor.replace("walk.png", larger, answering(None))
    assert done.warnings == ["It has no animation run, which the game may play."]
    assert read_sheet(frames.read_bytes()).meta.image == "walk.png"

    await editor.replace("icon.svg", put(tmp_path / "c.png", png(8, 4)), answering(None))
    assert 'width="40" height="40"' in icon.read_text()
    assert "image/png" in icon.read_text()
    await editor.replace("jump.ogg", put(tmp_path / "d.wav", wav()), answering(None))
    assert (code.read_text(), (game / "jump.wav").read_bytes()) == ('"jump.wav"', wav())
    code.write_text("`${name}.wav`")
    await editor.replace("jump.wav", put(tmp_path / "d.ogg", "OggS"), answering(None))
    assert (game / "jump.wav").read_text() == "OggS"

    before = contents(game)
    bad = {
        "e.png": (png()[:45], "damaged"),
        "e.wav": (wav(), "not a picture"),
        "e.psd": ("8BPS", "Photoshop"),
    }
    for name, (data, why) in bad.items():
        with pytest.raises(StudioError, match=why):
            await editor.replace("walk.png", put(tmp_path / name, data), answering(False))
    assert contents(game) == before


async def test_the_agent_reads_the_creators_slicing_and_other_json_is_kept(bench, editor):
    put(bench.folder / "walk.png", strip_of(RED, GREEN, BLUE, RED))
    sheet = sliced(Slicing(32, 8, count=3, fps=5), Size(64, 16), "walk.png")
    other = put(bench.folder / "walk.json", '{"speed": 3}')
    with pytest.raises(StudioError, match=r"walk\.json is not used"):
        await editor.save_frames("walk.png", sheet)
    assert other.read_text() == '{"speed": 3}'
    other.unlink()
    await editor.save_frames("walk.png", sheet)
    [seen] = await bench.results(read("walk.png"), "Done.")
    assert seen.text.endswith(
        "The creator sliced it. The JSON file beside it lists 3 frames of 32×8, 2 to a row, "
        "200 ms each. Animations: row-1 0–1, row-2 2–2."
    )
