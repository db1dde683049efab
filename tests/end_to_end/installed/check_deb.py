"""What ./packaging/check-deb does: a creator's whole journey, in a Debian that has no Python."""

import argparse
import contextlib
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from PIL import Image

from tests.end_to_end.installed.clean_root import HOME, CleanRoot
from tests.end_to_end.installed.desktop import PATIENCE, open_desktop, until
from tests.end_to_end.installed.godot_game import godot_game, install_godot
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import Call, ModelServer

OPT = "/opt/playpen-studio"
GAME = "AI Games/Fox Collects Fireflies"
KEY = "made-up-key"
REPLY = "Press Space to glow."
PAGE = """<!doctype html><title>Fox Collects Fireflies</title>
<body style="margin:0;overflow:hidden">
<canvas id="c" width="640" height="480" style="width:100vw;height:100vh"></canvas><script>
const gl = c.getContext('webgl');
let colour = [1, 0.4, 0], x = 0;
addEventListener('keydown', event => { if (event.key === ' ') colour = [0, 0.8, 0.4]; });
(function draw() {
  gl.disable(gl.SCISSOR_TEST); gl.clearColor(...colour, 1); gl.clear(gl.COLOR_BUFFER_BIT);
  gl.enable(gl.SCISSOR_TEST); gl.scissor(x = (x + 2) % 560, 40, 80, 80);
  gl.clearColor(0.1, 0.1, 0.3, 1); gl.clear(gl.COLOR_BUFFER_BIT);
  requestAnimationFrame(draw);
})();
</script>"""
HOOK = """import bz2, ctypes, decimal, lzma, sqlite3, ssl, sys, uuid, xml.etree.ElementTree
open("hook.txt", "w").write(sys.base_prefix)
"""
LOOK_AROUND = 'echo "paths=$LD_LIBRARY_PATH$PYTHONHOME;$(cat %s || echo hidden)" > seen.txt'


def main():
    parser = argparse.ArgumentParser(prog="packaging/check-deb", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=CHECKOUT / "dist/linux-x86_64")
    parser.add_argument("--suite", default="trixie", help="the Debian release; trixie by default")
    parser.add_argument("--work", type=Path, default=CHECKOUT / ".tools/check-deb")
    arguments = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("only root can make and enter another system")
    if len(debs := list(arguments.folder.glob("*.deb"))) != 1:
        parser.error(f"{arguments.folder} must hold one .deb; run ./packaging/build first")
    work, deb = arguments.work.resolve(), debs[0].resolve()
    work.mkdir(parents=True, exist_ok=True)

    step(f"Making a clean Debian {arguments.suite}, and installing {deb.name}")
    root = CleanRoot(work, arguments.suite)
    install(root, deb)
    step("Running the self-test as an ordinary user")
    self_test(root)
    step("Checking a starter and searching the art library")
    commands(root)
    step("Installing Godot")
    install_godot(root)
    with open_desktop(work, int(root.as_user("id -u"))) as desktop:
        step("Making, playing and exporting a game in the window")
        first_game(root, desktop)
        step("Upgrading")
        upgrade(root, deb)
        with window(root, desktop, "playpen-studio"):
            the_game_and_chat_are_there(desktop, "upgraded")
        step("Removing")
        remove(root)
        step("Opening the same game and chat with the portable archive")
        shutil.copy(deb.with_suffix(".tar.gz"), root.folder / "tmp/portable.tar.gz")
        root.as_user(
            "mkdir 'my apps'; tar -xf /tmp/portable.tar.gz -C 'my apps' --strip-components=1"
        )
        with window(root, desktop, "'my apps/playpen-studio'"):
            the_game_and_chat_are_there(desktop, "portable")
        root.as_user(f"'my apps/playpen-studio' playtest '{GAME}'")
    check_apparmor(root)
    shutil.rmtree(root.folder)
    step(f"Passed. The screenshots are in {work}")


def step(words):
    print(f"== {words}", flush=True)


def install(root, deb):
    shutil.copy(deb, root.folder / "tmp/first.deb")
    root.apt("update")
    assert "Inst xvfb " in root.as_root("apt-get --simulate install /tmp/first.deb")
    root.apt("install /tmp/first.deb")  # With nothing that it only recommends.
    assert not root.as_root("find /usr -name 'python3*' -type f -executable")
    assert root.as_user("studio --version") == root.as_user("playpen-studio --version")
    # GNOME's theme is loaded only where GNOME is. Python finds what we carry by itself.
    linked = root.as_root(
        f"find {OPT} -type f \\( -name '*.so*' -o -name QtWebEngineProcess \\) ! -name '*gtk3*' "
        "-exec ldd {} + | sort -u"
    )
    lacking = {line.split()[0] for line in linked.splitlines() if "not found" in line}
    carried = {path.name for path in (root.folder / OPT[1:]).rglob("*.so*")}
    assert "libnss3.so" in linked
    assert lacking <= carried, lacking - carried
    trusted = root.as_user(
        f'{OPT}/bin/python3.11 -IBc "import playpen_start as start, ssl; '
        "print(start.certificates(), len(ssl.create_default_context(cafile=start.certificates())"
        '.get_ca_certs()) > 100)"'
    )
    assert trusted == "/etc/ssl/certs/ca-certificates.crt True"
    print(root.as_user("studio doctor"))


def self_test(root):
    print(report := root.as_user("studio doctor --self-test"))
    assert report.count(": passed") == 6  # No agent is installed there.
    assert HOME not in report


def commands(root):
    """Use the driver, the GIF and the art library. A check that fails makes its command fail."""
    root.as_user("studio new /tmp/puzzle --starter puzzle")
    print(root.as_user("studio check /tmp/puzzle"))
    root.as_user("studio page /tmp/puzzle /tmp/kit")
    with Image.open(root.folder / "tmp/kit/play.gif") as gif:
        assert gif.n_frames > 1
    assert "coin" in root.as_user("studio art search coin")


@contextlib.contextmanager
def window(root, desktop, command):
    with tempfile.TemporaryFile("w+") as log:
        started = root.user_command(command, *desktop.variables)
        process = subprocess.Popen(started, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            yield
            desktop.press("ctrl+q")
            assert process.wait(PATIENCE) == 0
        except BaseException:
            desktop.photograph("failure")
            raise
        finally:
            process.kill()
            process.wait()
            log.seek(0)
            print(said := log.read(), end="")
        assert "Traceback" not in said


def first_game(root, desktop):
    root.as_user("echo secret > canary")
    hook = root.as_user("studio template turn-start").splitlines()[0]
    (root.folder / hook[1:]).write_text(HOOK)
    steps = [
        Call("write_file", {"path": "index.html", "content": PAGE.replace("0.4, 0]", "1, 1]")}),
        Call("edit_file", {"path": "index.html", "old": "[1, 1, 1]", "new": "[1, 0.4, 0]"}),
        Call("run_command", {"command": LOOK_AROUND % f"{HOME}/canary"}),
        REPLY,
    ]
    with ModelServer(steps, key=KEY) as server, window(root, desktop, "playpen-studio"):
        desktop.type("Message", "A fox who collects fireflies")
        desktop.click("Make it")
        connect(desktop, server)
        desktop.find("It starts without errors")
        assert (root.home / GAME / "hook.txt").read_text() == OPT
        assert (root.home / GAME / "seen.txt").read_text() == "paths=;hidden\n"
        desktop.click_at(*until(lambda: desktop.spot("#ff6600"), "the game"))
        until(lambda: desktop.press("space") or desktop.spot("#00cc66"), "the game to answer a key")
        desktop.photograph("played")

        desktop.click("Share")
        desktop.click("A zip for itch.io")
        desktop.find("Export for itch.io")
        desktop.press("Return")
        desktop.find("It passed every check")
        desktop.photograph("exported")
        desktop.click("Done")
        one_file(root, desktop)
        files_tab(desktop)
        guide(desktop)
        desktop.click("Message")
        step("Playing, changing and exporting the Godot starter")
        godot_game(root, desktop, server)
    (exported,) = root.home.rglob("Fox*.zip")
    assert zipfile.ZipFile(exported).read("index.html").decode().count("getContext('webgl')") == 1
    assert json.loads(root.as_user(f"studio history '{GAME}' --json"))


def connect(desktop, server):
    desktop.click("Anthropic")
    desktop.click("Another OpenAI-compatible server")
    desktop.type("Address", server.url)
    desktop.type("Key", KEY)
    desktop.click("Connect")
    desktop.click("Use this model")
    desktop.click("Keep the key until I quit")


def one_file(root, desktop):
    desktop.click("Share")
    desktop.click("One file")
    desktop.click("Export")
    desktop.find("It passed every check")
    desktop.click("Done")
    (page,) = root.home.rglob("Fox*.html")
    assert "Playpen Studio, one file" in page.read_text()


def files_tab(desktop):
    desktop.click("Files")
    desktop.type("Find a file", "index.html")
    desktop.press("Return")
    until(lambda: "getContext" in desktop.text_of("The file’s text"), "the file")
    desktop.photograph("files")
    desktop.click("Play")


def guide(desktop):
    desktop.click("Help")
    desktop.click("Guide")
    assert "Godot" in desktop.text_of("The guide")
    desktop.photograph("guide")
    desktop.click("Close")


def the_game_and_chat_are_there(desktop, picture):
    desktop.click("Fox Collects Fireflies")
    desktop.find("It starts without errors")
    until(lambda: desktop.spot("#ff6600"), "the game")
    desktop.photograph(picture)
    desktop.click("Message")


def contents_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def upgrade(root, deb):
    """Upgrade to the same files under a higher version, which spares compressing them again."""
    newer = shutil.copy(deb, root.folder / "tmp/newer.deb")
    with tempfile.TemporaryDirectory() as folder:
        script = """control=$(ar t "$0" | grep ^control); dpkg-deb --control "$0" c
            sed -i 's/^Version: .*/&+next/' c/control
            tar -caf $control -C c .; ar r "$0" $control"""
        subprocess.check_call(["sh", "-ec", script, newer], cwd=folder)
    before = contents_of(root.home)
    root.apt("install /tmp/newer.deb")
    assert root.as_root("dpkg-query -W playpen-studio").endswith("+next")
    assert contents_of(root.home) == before
    root.as_user("studio --version")


def remove(root):
    before = contents_of(root.home)
    assert {"chats.db", "index.html"} <= {path.name for path in before}
    root.apt("purge playpen-studio")
    assert contents_of(root.home) == before
    assert not (root.folder / OPT[1:]).exists()
    assert not root.as_root("find /usr /etc -name '*playpen*' -o -path /usr/bin/studio")


def check_apparmor(root):
    step("Installing beside AppArmor, and beside another program called studio")
    root.apt("install apparmor")
    root.as_root("echo theirs > /usr/bin/studio")
    root.apt("install /tmp/first.deb")
    is_new = (root.folder / "etc/apparmor.d/abi/4.0").exists()
    assert (root.folder / "etc/apparmor.d/playpen-studio-browser").is_symlink() == is_new
    if is_new:
        profiles = "/usr/share/playpen-studio/apparmor"
        root.as_root(f"apparmor_parser --skip-kernel-load --skip-cache {profiles}/*")
        profile = root.as_root(f"cat {profiles}/playpen-studio-browser")
        assert profile.split('"')[1] == root.as_root("readlink -f /usr/bin/playpen-studio")
    else:
        print("This release's AppArmor is older than 4, so the profiles were not parsed.")
    root.apt("purge playpen-studio")
    assert root.as_root("cat /usr/bin/studio; find /etc -name '*playpen*'") == "theirs"


if __name__ == "__main__":
    main()
