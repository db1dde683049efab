"""The build's decisions. ./packaging/check-deb tries what it makes."""

import hashlib
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pygments
import pytest
import yaml
from installers import bundle, icons, linux, macos, qt, runtime
from installers.libraries import prune_chardet, prune_lexers, prune_pillow, strip_debugging_data
from installers.plan import CHECKOUT, TARGETS, filled, put
from terminal import BootstrapError

from studio.base.licences import libraries
from studio.workspace.editing.syntax import LANGUAGES


def test_a_deb_past_130_mib_fails_the_build(tmp_path):
    deb = put(tmp_path / "a.deb", "")
    os.truncate(deb, 130 * 2**20)
    linux.check_size(deb)
    os.truncate(deb, 130 * 2**20 + 1)
    with pytest.raises(BootstrapError, match="at most 130 MiB"):
        linux.check_size(deb)


def test_each_system_gets_its_own_libraries_wherever_it_is_built():
    def names(target):
        return {pin.partition("==")[0] for pin in bundle.locked_for(TARGETS[target])}

    assert names("windows-x86_64") - names("macos-arm64") == {"pywin32-ctypes"}
    assert "jeepney" in names("linux-x86_64") - names("macos-arm64")
    assert {"bubblewrap", "libasound2t64 | libasound2"} <= set(linux.dependencies("apt-get"))


@pytest.mark.parametrize(
    ("module", "library", "plugins"),
    [
        ("Qt{}.abi3.so", "Qt/lib/libQt6{}.so.6", "Qt/plugins"),
        ("Qt{}.abi3.so", "Qt/lib/Qt{0}.framework/Versions/A/Qt{0}", "Qt/plugins"),
        ("Qt{}.pyd", "Qt6{}.dll", "plugins"),
    ],
)
def test_qt_is_cut_down_to_what_is_named_by_what_is_used(tmp_path, module, library, plugins):
    wanted = {
        "__init__.py": "",
        module.format("Core"): "",
        module.format("Gui"): f"PySide6.QtCore\0{library.format('Gui')}",
        library.format("Gui"): library.format("DBus"),
        library.format("DBus"): "",
        f"{plugins}/imageformats/qsvg.x": library.format("Svg"),
        library.format("Svg"): "",
    }
    unwanted = {
        module.format("Charts"): library.format("Charts"),
        library.format("Charts"): "",
        f"{plugins}/imageformats/qpdf.x": library.format("Pdf"),
        library.format("Pdf"): "",
    }
    for name, content in (wanted | unwanted).items():
        put(tmp_path / name, content)
    qt.prune(tmp_path, {"Gui"})
    assert {name for name in wanted | unwanted if (tmp_path / name).exists()} == set(wanted)
    assert {"Widgets", "WebEngineCore"} <= qt.modules_used(CHECKOUT / "studio")


def test_the_cut_pygments_loads_all_that_it_lists_and_leaves_other_languages_plain(tmp_path):
    lexers = shutil.copytree(Path(pygments.__file__).parent, tmp_path / "pygments") / "lexers"
    prune_lexers(lexers, LANGUAGES)
    script = f"""
from pygments.lexers import find_lexer_class, get_all_lexers, get_lexer_by_name
assert all(find_lexer_class(name) for name, *_ in get_all_lexers(plugins=False))
assert all(map(get_lexer_by_name, {[*LANGUAGES]}))
print(*get_lexer_by_name("markdown").get_tokens("```js\\nlet\\n```\\n```fortran\\nend\\n```"))
"""
    said = subprocess.check_output([sys.executable, "-Sc", script], cwd=tmp_path, text=True)
    assert "(Token.Keyword.Declaration, 'let')" in said
    assert "(Token.Literal.String, 'end\\n')" in said


def test_what_is_left_of_pillow_and_chardet_does_their_work(tmp_path):
    for package in map(metadata.distribution, ("pillow", "chardet")):
        for file in (each for each in package.files if each.parts[0] != ".."):
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.locate(), tmp_path / file)
    prune_pillow(tmp_path)
    prune_chardet(tmp_path)
    strip_debugging_data(tmp_path)
    assert [path.name.partition(".")[0] for path in tmp_path.rglob("*.so")] == ["_imaging"]
    assert not list(tmp_path.rglob("libavif*"))
    script = bundle.USE_PRUNED_LIBRARIES + "import chardet; print(Image.__file__, chardet.__file__)"
    said = subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, text=True)
    assert said.count(str(tmp_path)) == 2


def test_compiled_modules_are_stripped_unless_their_wheel_carries_libraries(tmp_path):
    for name in ("yaml", "patched"):
        shutil.copytree(Path(yaml.__file__).parent, tmp_path / name)
    (tmp_path / "patched.libs").mkdir()
    strip_debugging_data(tmp_path)
    patched, stripped = sorted(tmp_path.glob("*/*.so"))
    assert patched.read_bytes() == Path(yaml._yaml.__file__).read_bytes()
    assert stripped.stat().st_size < patched.stat().st_size / 2
    subprocess.check_call([sys.executable, "-Sc", "import yaml._yaml"], cwd=tmp_path)


def test_python_keeps_its_library_and_no_folder_of_the_machine_that_made_it(tmp_path):
    old = "/made/on/some/other/machine"
    paths = ("lib/libssl.3.dylib", "lib/python3.11/unittest/a.py", "lib/python3.11/test/a.py")
    for path in paths:
        put(tmp_path / "package" / path, f"{old}/ssl\0next")
    entries = [
        {"_path": path, "prefix_placeholder": old, "file_mode": mode}
        for path, mode in zip(paths, ("binary", "text", "text"), strict=True)
    ]
    put(tmp_path / "package/info/paths.json", json.dumps({"paths": entries}))
    runtime.lay_out(TARGETS["macos-arm64"], [tmp_path / "package"], tmp_path / "app")
    binary, text, test = (tmp_path / "app" / path for path in paths)
    assert binary.read_text() == "/private/etc/ssl".ljust(len(f"{old}/ssl"), "\0") + "\0next"
    assert (text.read_text(), test.exists()) == ("/usr/ssl\0next", False)


def signed_library(data, oldest=(11, 0)):
    """Build a Mach-O file with an ad hoc signature, as Apple's linker lays one out."""
    version = struct.pack("<6I", 0x32, 24, 1, oldest[0] << 16 | oldest[1] << 8, 0, 0)
    head = struct.pack("<8I", 0xFEEDFACF, 0x0100000C, 0, 6, 2, 40, 0, 0) + version
    code = (head + struct.pack("<4I", 0x1D, 16, 5000, 128)).ljust(4200, b"\0") + data.ljust(800)
    hashes = b"".join(hashlib.sha256(page).digest() for page in (code[:4096], code[4096:]))
    directory = struct.pack(">9I4B4x", 0xFADE0C02, 108, 0x20001, 2, 44, 0, 0, 2, 5000, 32, 2, 0, 12)
    return code + struct.pack(">5I", 0xFADE0CC0, 128, 1, 0, 20) + directory + hashes


def test_a_patched_library_is_signed_again_and_one_that_cannot_load_fails_the_build(tmp_path):
    old, path = b"/made/on/another/machine", "lib/libcrypto.3.dylib"
    original = put(tmp_path / "package" / path, signed_library(old + b"\0")).read_bytes()
    entry = {"_path": path, "prefix_placeholder": old.decode(), "file_mode": "binary"}
    put(tmp_path / "package/info/paths.json", json.dumps({"paths": [entry]}))
    runtime.lay_out(TARGETS["macos-arm64"], [tmp_path / "package"], app := tmp_path / "app")
    assert (app / path).read_bytes() == signed_library(b"/private/etc".ljust(len(old) + 1, b"\0"))
    put(app / "QtCore", signed_library(b"", (14, 4)))
    macos.check_binaries(app)

    def universal(thin):
        return struct.pack(">7I", 0xCAFEBABE, 1, 0x0100000C, 0, 28, len(thin), 0) + thin

    for content, why in (
        (original.replace(b"made", b"Made"), "changed after it was signed"),
        (universal(original.replace(b"made", b"Made")), "changed after it was signed"),
        (universal(signed_library(b"", (14, 5))), r"needs macOS 14\.5"),
    ):
        put(app / "QtCore", content)
        with pytest.raises(BootstrapError, match=why):
            macos.check_binaries(app)


def test_the_studio_uses_no_call_that_the_installers_python_lacks():
    lacked = re.compile(r"\b(os|_?signal)\.(pidfd_|P_PIDFD|memfd_|MFD_|RWF_|copy_file_range)")
    sources = (CHECKOUT / "studio").rglob("*.py")
    assert [path.name for path in sources if lacked.search(path.read_text())] == []


def test_the_window_lists_an_installers_notices(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    usual = libraries()
    put(tmp_path / "NOTICES.txt", "Their terms.")
    assert [each.terms for each in libraries() if each not in usual] == ["Their terms."]


def test_the_launcher_finds_its_python_through_a_link_and_passes_arguments_whole(tmp_path):
    put(tmp_path / "my app/bin/python", '#!/bin/sh\nprintf "%s|" "$@"', program=True)
    launcher = put(tmp_path / "my app/go", filled("launcher.sh", PYTHON="bin/python"), program=True)
    (tmp_path / "link").symlink_to(launcher)
    said = subprocess.check_output([tmp_path / "link", "open", "a b"], text=True)
    assert said == "-I|-B|-m|playpen_start|open|a b|"


# Qt doubts the last entry of the table of contents, though it equals its picture's own header.
@pytest.mark.qt_log_ignore("^QICNSHandler.*Table of contents", extend=True)
def test_qt_reads_the_icons_for_windows_and_macos(qapp, tmp_path):
    from PySide6.QtGui import QImageReader

    for name, content, largest in (("a.ico", icons.ico(), 256), ("a.icns", icons.icns(), 1024)):
        reader = QImageReader(str(put(tmp_path / name, content)))
        images = [reader.read() for at in range(reader.imageCount()) if reader.jumpToImage(at)]
        assert {32, 64, 128, 256} <= {each.width() for each in images}
        image = max(images, key=lambda each: each.width())
        assert image.width() == largest
        assert image.pixelColor(largest // 2, largest // 2).name() == "#ffb347"


@pytest.mark.parametrize(
    ("abi", "restricts", "theirs", "expected"),
    [
        ("3.0", "0", "", ""),
        ("4.0", "0", "", "browser"),
        ("4.0", "1", "profile other /usr/bin/other {\n  /usr/bin/bwrap ix,\n}", "browser bwrap"),
        ("4.0", "1", "profile bwrap /usr/bin/bwrap flags=(attach_disconnected) {\n}", "browser"),
    ],
)
def test_the_deb_loads_only_the_profiles_that_a_system_lacks(
    tmp_path, abi, restricts, theirs, expected
):
    put(tmp_path / "etc/apparmor.d/abi" / abi, "")
    put(tmp_path / "etc/apparmor.d/theirs", theirs)
    put(tmp_path / "proc/sys/kernel/apparmor_restrict_unprivileged_userns", restricts)
    put(tmp_path / "usr/bin/aa-enabled", "#!/bin/sh", program=True)
    put(tmp_path / "usr/bin/apparmor_parser", '#!/bin/sh\necho "${3##*-}"', program=True)
    for name in ("playpen-studio-browser", "playpen-studio-bwrap"):
        put(tmp_path / "usr/share/playpen-studio/apparmor" / name, filled(f"linux/{name}"))

    def run(script, action):
        moved = re.sub(r"/(etc|usr|proc)/", rf"{tmp_path}/\1/", filled(f"linux/{script}"))
        env = {"PATH": f"{tmp_path}/usr/bin:/usr/bin:/bin"}
        return subprocess.check_output(["sh", "-c", moved, script, action], env=env, text=True)

    for _ in ("install", "upgrade"):
        assert run("postinst", "configure").split() == expected.split()
    run("prerm", "remove")
    assert sorted(os.listdir(tmp_path / "etc/apparmor.d")) == ["abi", "theirs"]
    assert not (tmp_path / "usr/bin/studio").is_symlink()
