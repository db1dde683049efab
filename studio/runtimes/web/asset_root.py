"""Where a game serves its assets from, and by what address it loads them."""

import posixpath
import re
from pathlib import Path

from studio.files.game_files import GameFiles, join, parent
from studio.runtimes.assets import AssetRoot
from studio.runtimes.web.project import Project, read_project
from studio.runtimes.web.project.manifest import readable_manifest

_ASSETS = "assets"
# The folder that each of these tools serves as it is, and copies into a build.
_STATIC_FOLDERS = {
    "@sveltejs/kit": "static",
    **dict.fromkeys(("react-scripts", "next", "astro", "nuxt", "@vue/cli-service"), "public"),
    **dict.fromkeys(("@rsbuild/core", "snowpack", "wmr"), "public"),
}
_USUAL_FOLDERS = ("public", "static", "www", "client", "web")
_COMMENT = re.compile(r"(?m)(?:^|(?<=[\s,{]))//.*$")
_VITE_CONFIGS = [f"vite.config.{ending}" for ending in ("js", "mjs", "ts", "cjs", "mts", "cts")]


def find_asset_root(game: Path) -> AssetRoot:
    """Find where new assets go. Blocks, and raises StudioError for a bad package.json."""
    project, files = read_project(game), GameFiles(game)
    if project.kind != "scripts":
        return AssetRoot(join(parent(project.page), _ASSETS), parent(project.page), serves_all=True)
    if (served := _served(files, project)) is not None:
        return AssetRoot(join(served, _ASSETS), served)
    has_sources = "src" in files.listing(project.root).folders
    return AssetRoot(join(project.root, "src" * has_sources, _ASSETS), None)


def _served(files: GameFiles, project: Project) -> str | None:
    root, manifest = project.root, readable_manifest(files, project.root)
    packages = manifest.packages if manifest else {}
    commands = " ; ".join(project.scripts.get(n or "", "") for n in (project.dev, project.build))
    if tool := next((each for each in _STATIC_FOLDERS if each in packages), None):
        return join(root, _STATIC_FOLDERS[tool])
    if "vite" in packages or re.search(r"\bvite\b", commands):
        return _vites_folder(files, root, commands)
    if "parcel" in packages or "parcel-bundler" in packages:
        return join(root, "static") if "parcel-reporter-static-files-copy" in packages else None
    folders = files.listing(root).folders
    if usual := next((each for each in _USUAL_FOLDERS if each in folders), None):
        return join(root, usual)
    if "webpack" in packages:
        return root if "copy-webpack-plugin" in packages and _ASSETS in folders else None
    return root if files.has(join(root, "index.html")) else None


def _vites_folder(files: GameFiles, root: str, commands: str) -> str | None:
    """Find Vite's public folder in the config's text, which is never run."""
    named = re.findall(r"(?:--config|\s-c)[ =]+[\"']?([\w./-]+)", commands)
    given = re.search(r"\bvite(?: +(?:dev|serve|build))?+ +([\w.][\w./-]*)", commands)
    top = given[1] if given else ""
    configs = (files.text(join(root, name)) for name in (*named, *_VITE_CONFIGS))
    config = _COMMENT.sub("", next(filter(None, configs), ""))
    if re.search(r"\bpublicDir[\"']?\s*:\s*false", config):
        return None

    def setting(key: str) -> re.Match[str] | None:
        resolved = r"((?:path\.)?(?:resolve|join)\([\w.]+,\s*)?"
        return re.search(rf"\b{key}[\"']?\s*:\s*{resolved}[\"'`]([\w./ -]*)[\"'`]", config)

    if not top and (found := setting("root")):
        top = found[2]
    public = setting("publicDir")
    parts = ("" if public[1] else top, public[2]) if public else (top, "public")
    folder = posixpath.normpath(posixpath.join(root, *parts))
    if folder == ".":
        return ""
    names = folder.split("/")
    return (
        None if any(name[:1] in ("", ".") or name == "node_modules" for name in names) else folder
    )
