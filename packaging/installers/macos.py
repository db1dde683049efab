"""The .app and the .dmg.

MACOS_SIGN_IDENTITY names a Developer ID in the keychain; without it the signature is ad hoc.
MACOS_NOTARY_PROFILE names what `notarytool store-credentials` stored, to notarise the .dmg;
MACOS_NOTARY_KEYCHAIN says where, if not in the usual place.
"""

import json
import os
import plistlib
import re
from pathlib import Path

from terminal import BootstrapError, say

from installers import bundle, icons, macho
from installers.plan import (
    ID,
    MACOS,
    NAME,
    PYTHON,
    Plan,
    files_in,
    filled,
    output_of,
    put,
    remove,
    run,
)
from studio import __version__

_PYTHON = f"python{PYTHON}"
_BINDINGS = re.compile(r"(Qt\w+|Shiboken|libpyside6|libshiboken6)\.abi3\.")
_INFO = {
    "CFBundleName": "Playpen Studio",
    "CFBundleDisplayName": "Playpen Studio",
    "CFBundleIdentifier": ID,
    "CFBundleExecutable": NAME,
    "CFBundleIconFile": f"{NAME}.icns",
    "CFBundlePackageType": "APPL",
    "CFBundleInfoDictionaryVersion": "6.0",
    "CFBundleVersion": __version__,
    "CFBundleShortVersionString": __version__,
    "LSApplicationCategoryType": "public.app-category.developer-tools",
    "LSMinimumSystemVersion": MACOS,
    # The program is a script, which would otherwise be started under Rosetta.
    "LSArchitecturePriority": ["arm64"],
    "LSRequiresNativeExecution": True,
    "NSHighResolutionCapable": True,
}
# For the callbacks of ctypes and cffi, and so that a user can put in another build of Qt.
_ENTITLEMENTS = {
    f"com.apple.security.cs.{name}": True
    for name in ("allow-jit", "allow-unsigned-executable-memory", "disable-library-validation")
}


def package(plan: Plan, tree: Path) -> list[Path]:
    identity, profile = map(os.environ.get, ("MACOS_SIGN_IDENTITY", "MACOS_NOTARY_PROFILE"))
    if profile and not identity:
        raise BootstrapError("MACOS_NOTARY_PROFILE needs MACOS_SIGN_IDENTITY as well.")
    check_binaries(tree)
    app = plan.work / "image/Playpen Studio.app"
    _lay_out(tree, app / "Contents")
    if not plan.is_native:
        say("Only macOS can sign the app, without which it does not start, and make the .dmg.")
        return [app]
    _sign(plan, app, identity)
    bundle.prove(app / "Contents/MacOS" / _PYTHON, app / "Contents/MacOS" / NAME)
    run("codesign", "--verify", "--deep", "--strict", app)

    (app.parent / "Applications").symlink_to("/Applications")
    dmg = plan.product(".dmg")
    options = ["-volname", "Playpen Studio", "-format", "ULFO" if plan.quick else "ULMO"]
    run("hdiutil", "create", *options, "-fs", "HFS+", "-srcfolder", app.parent, dmg)
    if identity:
        run("codesign", "--sign", identity, "--timestamp", dmg)
    if profile:
        options = ["--keychain-profile", profile, "--wait", "--output-format", "json"]
        if keychain := os.environ.get("MACOS_NOTARY_KEYCHAIN"):
            options += ["--keychain", keychain]
        said = output_of("xcrun", "notarytool", "submit", dmg, *options)
        if json.loads(said or "{}").get("status") != "Accepted":
            raise BootstrapError(f"Apple did not notarise the .dmg: {said}")
        run("xcrun", "stapler", "staple", dmg)
    return [dmg]


def check_binaries(tree: Path) -> None:
    """Refuse a file that would not load on the oldest macOS that the app declares."""
    declared = tuple(map(int, MACOS.split(".")))
    for path in filter(_magic, files_in(tree)):
        content = path.read_bytes()
        # Qt's Python bindings name the system that built them, and not the one that they need.
        if (needed := macho.oldest_macos(content)) > declared and not _BINDINGS.match(path.name):
            raise BootstrapError(f"{path} needs macOS {needed[0]}.{needed[1]}, not {MACOS}.")
        if macho.has_broken_signature(content):
            raise BootstrapError(f"{path} was changed after it was signed.")


def _magic(path: Path) -> bytes | None:
    """Return the first bytes of a program or a library, and None for any other file."""
    with path.open("rb") as file:
        magic = file.read(4)
    return magic if magic in (macho.UNIVERSAL, macho.THIN) else None


def _lay_out(tree: Path, contents: Path) -> None:
    """Arrange the .app's contents.

    Python itself lies in MacOS, so that the system takes the process for this app. It finds
    its libraries at ../lib; they lie in Resources, the one place for a mix of code and data.
    """
    put(contents / "MacOS" / NAME, filled("launcher.sh", PYTHON=_PYTHON), program=True)
    (tree / "bin" / _PYTHON).rename(contents / "MacOS" / _PYTHON)
    remove(tree / "bin")
    tree.rename(contents / "Resources")
    (contents / "lib").symlink_to("Resources/lib")
    put(contents / f"Resources/{NAME}.icns", icons.icns())
    put(contents / "Info.plist", plistlib.dumps(_INFO))
    # A wheel cannot hold links, so it has copies. codesign accepts only a framework with the links.
    for framework in list(
        contents.glob("Resources/lib/*/site-packages/PySide6/Qt/lib/*.framework")
    ):
        (framework / "Versions/Current").symlink_to("A")
        for part in (framework / "Versions/A").iterdir():
            remove(framework / part.name)
            (framework / part.name).symlink_to(f"Versions/Current/{part.name}")


def _sign(plan: Plan, app: Path, identity: str | None) -> None:
    """Sign the app from the inside out, as each signature seals those within it."""
    sign = ["codesign", "--force", "--sign", identity or "-"]
    sign += ["--timestamp", "--options", "runtime"] if identity else []
    binaries = []
    for path in files_in(app / "Contents/Resources"):
        if (magic := _magic(path)) == macho.UNIVERSAL:
            run("lipo", path, "-thin", plan.target.machine, "-output", path)
        if magic and ".framework/" not in path.as_posix():
            binaries.append(path)
    run(*sign, *binaries)
    for helper in app.glob("Contents/Resources/**/Versions/A/Helpers/*.app"):
        its_own = helper / f"Contents/Resources/{helper.stem}.entitlements"
        run(*sign, "--entitlements", its_own, helper)
    run(*sign, *app.glob("Contents/Resources/**/*.framework"))
    entitlements = put(plan.work / "entitlements.plist", plistlib.dumps(_ENTITLEMENTS))
    run(*sign, "--entitlements", entitlements, app / "Contents/MacOS" / _PYTHON)
    run(*sign, app)
