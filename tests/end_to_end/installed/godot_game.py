"""The part of ./packaging/check-deb that makes a game in Godot."""

import re
import shutil
import subprocess
import zipfile

from tests.end_to_end.installed.desktop import until
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import Call

GAME = "AI Games/Pearl Puffer"
BUTTON, PINK = "#ffcf40", "#cc3377"
SEA = "level/sea.gd"
# The template names its libraries by their whole paths.
_MOVE_TEMPLATE = """cd /opt/godot; lib=$(echo $PWD/root/usr/lib/*-linux-gnu)
for change in "--set-interpreter $(echo $lib/ld-linux-*)" \\
    "--force-rpath --set-rpath $lib:$lib/pulseaudio"
do $lib/ld-linux-* --library-path $lib root/usr/bin/patchelf $change bin/godot-template-release
done"""


def install_godot(root):
    """Put the tests' Godot on PATH, and add the Xvfb that the package recommends."""
    ours, theirs = CHECKOUT / ".tools/godot", root.folder / "opt/godot"
    shutil.copytree(ours / "bin", theirs / "bin")
    is_one_disk = ours.stat().st_dev == theirs.stat().st_dev
    subprocess.check_call(["cp", "-al" if is_one_disk else "-a", ours / "root", theirs])
    root.as_root(f"{_MOVE_TEMPLATE}; ln -s /opt/godot/bin/godot /usr/bin")
    root.apt("install xvfb")


def godot_game(root, desktop, server):
    desktop.click("File")
    desktop.click("Back to your games")
    desktop.click("Godot")
    play(desktop)
    change(root, desktop, server)
    export(root, desktop)


def play(desktop):
    def button():
        return desktop.spot(BUTTON, points=3)

    x, y = until(button, "the title screen")
    desktop.photograph("godot-title")
    desktop.click_at(x - 200, y)  # Beside the button, which only gives the game the keys.
    desktop.press("Return")
    until(lambda: not button(), "the game to start")
    desktop.photograph("godot-played")
    desktop.press("p")
    until(button, "the game to pause")


def change(root, desktop, server):
    checks = len(list((root.home / GAME).glob("checks/*.check.gd")))
    blue = re.findall(r'"top": "#\w+", "deep": "#\w+"', (root.home / GAME / SEA).read_text())[0]
    edit = {"path": SEA, "old": blue, "new": re.sub(r"#\w+", PINK, blue)}
    server.steps += [Call("read_file", {"path": SEA}), Call("edit_file", edit), "It is pink."]
    desktop.type("Message", "Make the sea pink")
    desktop.press("Return")
    desktop.find(f"{checks} checks passed")
    desktop.click("New version ready")
    until(lambda: desktop.spot(PINK, points=100), "the pink sea")
    desktop.photograph("godot-changed")


def export(root, desktop):
    desktop.click("Share")
    desktop.click("A program")
    desktop.click("Export")
    desktop.find("It passed every check")
    desktop.photograph("godot-exported")
    desktop.click("Done")
    desktop.click("Message")
    (exported,) = root.home.rglob("Pearl*.zip")
    with zipfile.ZipFile(exported) as archive:
        (program,) = (name for name in archive.namelist() if name.endswith(".x86_64"))
        assert archive.open(program).read(4) == b"\x7fELF"
