"""The Linux template is the real one. The others are stand-ins in the form that Godot expects."""

import io
import plistlib
import struct
import subprocess
import zipfile

import pytest

from studio.base.errors import StudioError
from studio.runtimes.godot.launch import find_godot
from studio.runtimes.godot.templates import TEMPLATES, downloaded_templates
from studio.workspace.export.preparation import prepare
from studio.workspace.export.summary import advice
from studio.workspace.export.writer import write
from tests.support.machine import CANARY, put
from tests.support.samples.godot import write_game

FILES = {
    "main.gd": 'extends Node2D\nfunc _ready():\n\tprint("box ", OS.has_feature("template"))\n',
    "checks/secret.check.gd": "func run(play):\n\tplay.expect(true, 'unshipped')\n",
    "ART-CREDITS.txt": "Art by somebody.",
    ".env": CANARY,
}
PAGE = "<title>$GODOT_FILES_NAME</title><h1>Box</h1><script src='$GODOT_URL'></script>"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def mach_o():
    """A program for x86-64 with the two segments that signing needs, and no code."""

    def segment(name, start, size):
        return struct.pack("<II16sQQQQIIII", 0x19, 72, name, start, size, start, size, 5, 5, 0, 0)

    commands = segment(b"__TEXT", 0, 4096) + segment(b"__LINKEDIT", 4096, 16)
    header = struct.pack("<8I", 0xFEEDFACF, 0x1000007, 3, 2, 2, len(commands), 0, 0)
    return (header + commands).ljust(4096 + 16, b"\0")


STAND_INS = {
    "windows": b"MZ".ljust(60, b"\0") + struct.pack("<I4sH", 64, b"PE\0\0", 0x8664) + bytes(400),
    "macos": zipped(
        {
            "macos_template.app/Contents/Info.plist": plistlib.dumps(
                {"CFBundleExecutable": "$binary", "CFBundleIdentifier": "$bundle_identifier"}
            ),
            "macos_template.app/Contents/MacOS/godot_macos_release.universal": mach_o(),
        }
    ),
    "web": zipped({"godot.html": PAGE, "godot.js": "", "godot.wasm": b"\0asm\1\0\0\0"}),
}


@pytest.fixture
def game(bench, headless):
    return write_game(bench.folder, settings='[application]\nconfig/name="My Box!"\n', files=FILES)


def files_of(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


async def exported(workspace, out, target):
    async with prepare(workspace, out, target=target) as prepared:
        await write(prepared, out)
    return prepared


async def test_a_linux_build_runs_and_holds_no_check_and_the_game_is_unchanged(
    workspace, game, tmp_path
):
    before = files_of(game)
    prepared = await exported(workspace, tmp_path / "box.zip", "linux")
    assert prepared.warnings == ()
    assert set(prepared.files) == {"My-Box.x86_64", "My-Box.pck", "ART-CREDITS.txt"}
    assert "system’s own template" in " ".join(advice(prepared))
    assert files_of(game) == before
    with zipfile.ZipFile(tmp_path / "box.zip") as archive:
        archive.extractall(tmp_path)
        (tmp_path / "My-Box.x86_64").chmod(archive.getinfo("My-Box.x86_64").external_attr >> 16)
    packed = (tmp_path / "My-Box.pck").read_bytes()
    assert [word.encode() in packed for word in ("main.gdc", "check.gdc", CANARY)] == [1, 0, 0]
    command = [tmp_path / "My-Box.x86_64", "--headless", "--quit-after", "2"]
    assert "box true" in subprocess.run(command, capture_output=True, text=True).stdout

    with pytest.raises(StudioError) as caught:
        await exported(workspace, tmp_path / "box.zip", "windows")
    assert caught.value.code == "godot_templates_missing"


@pytest.mark.full
async def test_a_build_that_crashes_only_when_exported_is_reported(workspace, game, tmp_path):
    crash = '\tif OS.has_feature("template"):\n\t\tOS.crash("oh")\n'
    put(game / "main.gd", FILES["main.gd"] + crash)
    async with prepare(workspace, tmp_path / "box.zip", target="linux") as prepared:
        assert [each.code for each in prepared.warnings] == ["does_not_start"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "files"),
    [
        ("windows", {"My-Box.exe", "My-Box.pck"}),
        ("macos", {"My-Box.app/Contents/Info.plist", "My-Box.app/Contents/Resources/My Box!.pck"}),
        ("web", {"index.html", "index.js", "index.pck"}),
    ],
)
async def test_other_builds_use_the_official_templates(workspace, game, tmp_path, target, files):
    launcher = await find_godot(await workspace.sandboxes.main(), game)
    (folder := downloaded_templates(launcher.version)).mkdir(parents=True)
    (folder / TEMPLATES[target]).write_bytes(STAND_INS[target])
    prepared = await exported(workspace, tmp_path / "box.zip", target)
    assert (files - set(prepared.files), prepared.warnings) == (set(), ())
    words = "Kind of project" if target == "web" else "cannot start this kind"
    assert words in " ".join(advice(prepared))


async def test_a_browser_game_is_not_exported_as_a_program(workspace, tmp_path):
    put(workspace.game.folder / "index.html", "<h1>Box</h1>")
    with pytest.raises(StudioError, match="Only a Godot game"):
        await exported(workspace, tmp_path / "box.zip", "linux")
