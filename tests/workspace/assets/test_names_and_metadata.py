"""Where assets go, what they are called, and what their headers say."""

import io
import json
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.files.names import windows_objection
from studio.runtimes.web.asset_root import find_asset_root
from studio.runtimes.web.runtime import WebRuntime
from studio.workspace.assets.inventory import matching, own_folder, read_asset, take_inventory
from studio.workspace.assets.metadata import AssetMetadata, measure
from studio.workspace.assets.names import names_in_zip, web_safe
from tests.support.machine import put
from tests.support.samples.assets import png, wav


def project(dev, *packages, at="", **more):
    manifest = {"scripts": {"dev": dev}, "devDependencies": dict.fromkeys(packages, "1")}
    page = '<script type="module" src="/main.ts"></script>'
    return {f"{at}package.json": json.dumps(manifest), f"{at}index.html": page} | more


def vite(config):
    return project("vite", "vite") | {"vite.config.ts": config}


OWN = "assets/a.png"


@pytest.mark.parametrize(
    ("files", "folder", "address"),
    [
        ({}, "assets", OWN),
        ({"index.html": "<p>"}, "assets", OWN),
        ({"www/index.html": "<p>"}, "www/assets", OWN),
        (project("vite", "vite"), "public/assets", OWN),
        (project("vite", "vite", at="client/"), "client/public/assets", OWN),
        (project("vite serve game", "vite"), "game/public/assets", OWN),
        (vite("{\n// publicDir: 'old',\n}"), "public/assets", OWN),
        (vite("{ root: 'src', publicDir: '../static' }"), "static/assets", OWN),
        (vite('{\r\nroot: "src",\r\n}'.encode("utf-16")), "src/public/assets", OWN),
        (vite("{ root: 'src', publicDir: resolve(__dirname, 'art') }"), "art/assets", OWN),
        (vite("{ publicDir: false }"), "assets", None),
        (vite("{ publicDir: '../outside' }"), "assets", None),
        (vite("{ publicDir: '/etc' }"), "assets", None),
        (vite("{ publicDir: '.git/hooks' }"), "assets", None),
        (project("vite dev", "vite", "@sveltejs/kit"), "static/assets", OWN),
        (project("react-scripts start", "react-scripts"), "public/assets", OWN),
        (project("webpack serve", "webpack") | {"public/a.css": ""}, "public/assets", OWN),
        (project("parcel index.html", "parcel") | {"src/a.js": ""}, "src/assets", None),
    ],
)
def test_assets_go_where_the_game_serves_them(tmp_path, files, folder, address):
    for name, content in files.items():
        put(tmp_path / name, content)
    place = find_asset_root(tmp_path)
    assert (place.folder, place.address_of(f"{folder}/a.png")) == (folder, address)


def test_a_name_keeps_what_an_address_can_hold():
    names = [
        "My Héros #2 (final).PNG",
        "e\u0301.png",
        "ジャンプ.png",
        "aux.png",
        "%?.png",
        "a..b.png",
    ]
    safe = ["My-Heros-2-final.PNG", "e.png", "ジャンプ.png", "file-aux.png", "file.png", "a..b.png"]
    assert [web_safe(name, is_file=True) for name in names] == safe


@settings(max_examples=60)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("./\\．／ "), max_size=150))
def test_any_name_becomes_one_plain_visible_name(name):
    safe = web_safe(name)
    assert safe[0] != "."
    assert len(safe.encode()) < 120
    assert windows_objection(safe) is None


def entries_named(names, encoding):
    return [zipfile.ZipInfo(name.encode(encoding).decode("cp437")) for name in names]


@pytest.mark.parametrize(
    ("name", "encoding", "language"),
    [
        *((name, "utf-8", "en_US") for name in ("café", "épée.png", "ジャンプ/Прыжок.png")),
        *((name, "cp437", "en_US") for name in ("café", "café.png", "niño.png", "Größe/Tür.png")),
        *((name, "cp932", None) for name in ("ソードの表", "勇者.png", "背景/剣.png")),
        *((name, "cp866", "en_US") for name in ("Прыжок", "меч.png")),
        ("점프.wav", "cp949", "ko_KR"),
        ("점프.wav", "utf-8", "ko_KR"),
        ("café.png", "cp437", "ko_KR"),
        ("背景音乐.ogg", "gbk", "Chinese (Simplified)_China"),
        ("żółw.png", "cp852", "pl_PL"),
    ],
)
def test_a_zips_names_are_read_in_the_encoding_that_they_were_written_in(
    monkeypatch, name, encoding, language
):
    monkeypatch.setattr("locale.getlocale", lambda: (language, None))
    for names in ([name], ["License.txt", "tiles/grass.png", name, "enemy_walk.png"]):
        assert names_in_zip(entries_named(names, encoding)) == names


def test_a_name_that_is_marked_as_utf8_is_not_guessed_at():
    marked = zipfile.ZipInfo("🦊.png")
    marked.flag_bits = 0x800
    assert names_in_zip([marked]) == ["🦊.png"]
    assert names_in_zip([marked, *entries_named(["ソード"], "cp932")]) == ["🦊.png", "ソード"]


def mp4(*codecs):
    tracks = b"".join(b"stsd" + bytes(7) + b"\1\0\0\0Z" + codec for codec in codecs)
    return b"\0\0\0\x10ftypisom\0\0\0\0" + bytes(600_000) + tracks


FORMATS = WebRuntime.asset_formats
SVG = '<svg viewBox="0 0 30 20" stroke-width="2"{}><rect width="1" height="1"/></svg>'


def test_headers_give_the_size_the_length_and_the_true_format():
    for name, data, facts in [
        ("a.PNG", png(48, 32), AssetMetadata(48, 32)),
        ("a.svg", SVG.format("").encode(), AssetMetadata(30, 20)),
        ("a.svg", SVG.format('\r\nheight="8px" width="9"').encode("utf-16"), AssetMetadata(9, 8)),
        ("a.wav", wav(1.25), AssetMetadata(seconds=1.25)),
        ("a.png", b"", AssetMetadata()),
        ("a.wav", wav()[:30], AssetMetadata()),
        ("a.png", b"8BPS\0\1", AssetMetadata(unusable="Photoshop")),
        ("a.jpg", b"\0\0\0\x18ftypheic", AssetMetadata(unusable="HEIC")),
        ("a.mid", b"", AssetMetadata(unusable="MIDI")),
        ("a.mp4", mp4(b"mp4a", b"avc1"), AssetMetadata(unusable="H.264")),
        ("a.mp4", mp4(b"vp09", b"Opus"), AssetMetadata()),
        ("a.m4a", mp4(b"mp4a"), AssetMetadata(unusable="AAC")),
    ]:
        assert (found := measure(name, io.BytesIO(data), FORMATS))._replace(advice="") == facts, (
            name
        )
        assert (f"{found.unusable} files. Save it as" in found.advice) == bool(facts.unusable)
    assert [AssetMetadata(seconds=s).extent for s in (0.444, 125)] == ["0.44 s", "2 min 5 s"]


def test_a_header_that_never_ends_is_not_read_to_its_end():
    class Counting(io.BytesIO):
        reads = 0

        def read(self, size=-1):
            self.reads += 1
            return super().read(size)

    endless = Counting(b"RIFF\xff\xff\xff\xffWAVE" + b"junk\0\0\0\0" * 200_000)
    assert measure("a.wav", endless, FORMATS) == AssetMetadata()
    assert 1000 < endless.reads < 25_000


def test_only_the_games_own_ordinary_files_are_listed_or_read(tmp_path):
    game, outside = tmp_path / "game", put(tmp_path / "outside/secret.png", png())
    for name in ("art/Hero.png", "x.app/jump.ogg", "node_modules/a.png", ".git/a.png", "a.js"):
        put(game / name, png())
    (game / "link.png").symlink_to(outside)
    (game / "linked").symlink_to(outside.parent)
    os.mkfifo(game / "pipe.png")

    inventory = take_inventory(game)
    assert list(inventory.assets) == ["art/Hero.png", "x.app/jump.ogg"]
    assert [[a.name for a in matching(inventory, s)] for s in ("ART her", "sounds")] == [
        ["Hero.png"],
        ["jump.ogg"],
    ]
    assert read_asset(game, "art/Hero.png", 999) == (AssetMetadata(4, 4), png())
    assert read_asset(game, "art/Hero.png", 9) == (AssetMetadata(4, 4), b"")
    for path in ("link.png", "linked/secret.png", "pipe.png"):
        assert read_asset(game, path, 999) == (AssetMetadata(), b"")
    frames = [put(tmp_path / "frames" / name).name for name in ("a2.png", "A10.png", "b.png")]
    assert list(take_inventory(tmp_path / "frames").assets) == frames
    shown = [own_folder(game, f"{each}/a.png") for each in ("art", "linked", "x.app")]
    assert shown == [game / "art", game, game]
