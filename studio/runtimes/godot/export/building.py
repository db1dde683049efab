"""Has Godot export a working copy, confined, with a preset of the studio's own."""

import json
import re
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.records.checks import CHECKS_FOLDER
from studio.base.text import one_line, without_escapes
from studio.files.game_files import GameFiles
from studio.runtimes.godot.launch import Launcher, failure
from studio.runtimes.godot.templates import PROCESSOR, Template
from studio.runtimes.godot.working_copy import IMPORT_SECONDS
from studio.runtimes.interface import ExportTarget
from studio.sandbox import Overlay, SandboxError
from studio.sandbox.host.guest_paths import path_inside

_PRESETS = "export_presets.cfg"
_PLATFORMS: dict[ExportTarget, str] = {
    "linux": "Linux",
    "windows": "Windows Desktop",
    "macos": "macOS",
    "web": "Web",
}
_ENDINGS: dict[ExportTarget, str] = {"linux": f".{PROCESSOR}", "windows": ".exe", "macos": ".app"}
# Godot refuses a build for Apple's processors unless the project keeps textures for them.
_FOR_APPLE = "\n[rendering]\ntextures/vram_compression/import_etc2_astc=true\n"
_WRITE = f'rm -f {_PRESETS} && cat > {_PRESETS} && printf %s "$0" >> project.godot'


def file_name(title: str, target: ExportTarget) -> str:
    """Name the program after the game, in letters that every system takes."""
    plain = re.sub(r"[^\w-]+", "-", title).strip("-")[:60] or "game"
    return "index.html" if target == "web" else plain + _ENDINGS[target]


def preset_for(source: Path, name: str, target: ExportTarget, template: Template) -> str:
    """Write the preset. Of the creator's own, only the first one's filters are used. Blocks."""
    own = GameFiles(source).text(_PRESETS)

    def own_filter(kind: str) -> str:
        return found[1] if (found := re.search(rf'(?m)^{kind}_filter="([^"\\]*)"', own)) else ""

    settings = {
        "name": "studio",
        "platform": _PLATFORMS[target],
        "export_filter": "all_resources",
        "include_filter": own_filter("include"),
        "exclude_filter": ",".join(filter(None, [own_filter("exclude"), f"{CHECKS_FOLDER}/*"])),
    }
    identifier = re.sub(r"[^a-z0-9]", "", name.lower().rpartition(".")[0])
    options = {
        "custom_template/release": path_inside(template.file),
        "binary_format/architecture": {"linux": PROCESSOR, "macos": "universal"}.get(
            target, "x86_64"
        ),
        "application/modify_resources": False,  # Before Godot 4.5 that took another program.
        "application/bundle_identifier": f"local.games.g{identifier}",
        "codesign/codesign": 1,  # Godot's own, ad hoc. Apple's processors run nothing unsigned.
        "variant/thread_support": False,
    }
    return "\n".join(
        line
        for section, values in (("preset.0", settings), ("preset.0.options", options))
        for line in (
            f"[{section}]",
            *(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()),
            "",
        )
    )


async def build(
    launcher: Launcher, copy: Path, preset: str, template: Template, out: Path, *, for_apple: bool
) -> None:
    """Export the copy to `out`, whose folder must be one that a run may write in."""
    try:
        await launcher.sandbox.run(
            ["sh", "-c", _WRITE, _FOR_APPLE * for_apple],
            cwd=copy,
            stdin=preset.encode(),
            overlay=Overlay(writable_roots=[copy], deny_write=[launcher.game], offline=True),
            label="Godot’s export settings",
        )
    except SandboxError as error:
        raise failure(str(error)) from error
    result = await launcher.run(
        ["--path", copy, "--export-release", "studio", out],
        readable=[template.file],
        writable=[copy, out.parent],
        timeout=IMPORT_SECONDS,
        label="Godot’s export",
    )
    if result.exit_code != 0:
        lines = without_escapes(result.stderr).splitlines()
        said = " ".join(line for line in lines if not line.lstrip().startswith("at: "))
        too_long = f"it took over {IMPORT_SECONDS // 60} minutes."
        why = too_long if result.timed_out else one_line(said[-600:])
        raise StudioError(
            f"Godot could not export the game: {why}",
            "Ask the agent to fix that, and try again.",
            code="build_failed",
        )
