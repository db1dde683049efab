"""Finds the game in a folder, and decides how it plays."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from studio.files.game_files import GameFiles, Listing, join, parent, upwards
from studio.runtimes.web.project.manifest import (
    NAME,
    PackageManifest,
    read_manifest,
    readable_manifest,
)
from studio.runtimes.web.project.model import Project
from studio.runtimes.web.project.pages import need_of
from studio.runtimes.web.project.scripts import read_scripts
from studio.runtimes.web.project.workspaces import install_root_of, is_workspace

MAX_DEPTH = 4
MAX_FOLDERS = 400
_MAX_CANDIDATES = 30  # Pages, or package.json files, that are read to choose among them.

_NEVER = {
    *("node_modules", "bower_components", "jspm_packages", "vendor", "third_party", "venv"),
    *("coverage", "htmlcov", "lcov-report", "test", "tests", "__tests__", "spec", "e2e"),
    *("playwright-report", "test-results", "storybook-static", "jsdoc", "typedoc", "apidocs"),
    *("addons", "webgltemplates", "packagecache", "__macosx", "site-packages"),
}
_LIKELY = ("game", "public", "www", "web", "client", "app", "frontend", "html", "site", "src")
_BUILT = ("dist", "build", "builds", "out", "export", "release", "docs")
_UNLIKELY = {
    *("doc", "documentation", "example", "examples", "demo", "demos", "tools", "editor"),
    *("server", "backend", "api", "website", "lib", "libs", "old", "backup", "templates"),
    *("template", "boilerplate", "boilerplates"),
}
_NOT_A_GAME = re.compile(r"(404|readme|licen[sc]e|credits|changelog|privacy|tests?)\.html?")
_GAME_LIBRARIES = re.compile(
    r"phaser|three|pixi|babylon|kaboom|kaplay|excalibur|playcanvas|melonjs|littlejs|kontra|^p5$"
)
_EXPORTED = re.compile(r"<canvas|UnityLoader|createUnityInstance", re.IGNORECASE)
_ENGINES = (
    ("Godot", re.compile(r"project\.godot|engine\.cfg")),
    ("Unreal", re.compile(r".*\.uproject")),
    ("GameMaker", re.compile(r".*\.(yyp|project\.gmx)")),
    ("LÖVE", re.compile(r"main\.lua")),
    ("Defold", re.compile(r"game\.project")),
)


def read_project(folder: Path) -> Project:
    """Find the game in a folder. Blocks. Raises StudioError if it needs a broken package.json."""
    files = GameFiles(folder)
    tree = dict(_walk(files))
    pages = sorted(_pages(files, tree), key=_page_rank)[:_MAX_CANDIDATES]
    roots = [path for path, listing in tree.items() if NAME in listing.files]
    roots = sorted(roots, key=_folder_rank)[:_MAX_CANDIDATES]
    best = pages[0] if pages else ""
    at_top = _is_index(best) and not parent(best)

    listings = [tree[""]] if at_top else tree.values()
    if engine := next(filter(None, map(_engine_of, listings)), ""):
        pages = [page for page in pages if _is_export(files, page)]
        roots = [root for root in roots if _uses_game_library(files, root)]
    elif best and not _is_built(best) and need_of(files, best) in ("nothing", "packages"):
        # Beside a page that works, another folder's project is a tool or a server.
        roots = [
            root
            for root in roots
            if root in upwards(parent(best)) or not (at_top or _folder_rank(root)[0])
        ]
    if scripted := [each for root in roots if (each := _scripted(files, root, pages))]:
        return min(scripted, key=lambda each: _project_rank(files, each))
    if pages:
        return _page_game(files, pages, roots)
    if engine:
        if engine == "Godot" == _engine_of(tree[""]):
            engine = "Godot 3"  # A newer one would not have been left to the browser.
        return Project("other_engine", engine=engine)
    for root in roots[:1]:
        read_manifest(files, root)
    manifest = read_manifest(files, "")
    return Project("empty", scripts=manifest.table("scripts") if manifest else {})


def _walk(files: GameFiles) -> Iterator[tuple[str, Listing]]:
    ahead = [""]
    for _ in range(MAX_FOLDERS):
        if not ahead:
            return
        path = ahead.pop(0)
        listing = files.listing(path)
        yield path, listing
        if path.count("/") + 1 < MAX_DEPTH:
            skipped = _NEVER
            if _engine_of(listing) == "Unity":
                skipped = _NEVER | {"assets", "library", "packages", "temp"}
            names = [n for n in listing.folders if n[0] != "." and n.lower() not in skipped]
            below = [join(path, name) for name in sorted(names, key=_folder_rank)]
            ahead += below[: MAX_FOLDERS // 4]


def _engine_of(listing: Listing) -> str:
    if {"Assets", "ProjectSettings"} <= set(listing.folders):
        return "Unity"
    names = [name.lower() for name in listing.files]
    return next((engine for engine, mark in _ENGINES if any(map(mark.fullmatch, names))), "")


def _is_export(files: GameFiles, page: str) -> bool:
    """Tell whether a page is an engine's web export, and not its template or a web site."""
    return bool(_EXPORTED.search(files.text(page))) and need_of(files, page) == "nothing"


def _uses_game_library(files: GameFiles, root: str) -> bool:
    manifest = readable_manifest(files, root)
    return manifest is not None and any(map(_GAME_LIBRARIES.search, manifest.packages))


def _is_built(path: str) -> bool:
    return any(name in _BUILT for name in path.lower().split("/"))


def _is_index(page: str) -> bool:
    return page.rpartition("/")[2].lower() in ("index.html", "index.htm")


def _pages(files: GameFiles, tree: dict[str, Listing]) -> Iterator[str]:
    """Yield the likeliest page of each folder that has one."""
    for path, listing in tree.items():
        names = [name for name in listing.files if re.fullmatch(r"(?i)[^.].*\.html?", name)]
        names = [name for name in names if not _NOT_A_GAME.fullmatch(name.lower())]
        names.sort(
            key=lambda name: (
                not _is_index(name),
                not re.match(r"(?i)(game|play|main|default)\.", name),
                not name.endswith(".html"),
                not name.islower(),
            )
        )
        page = next(filter(files.has, (join(path, name) for name in names[:5])), None)
        if page:
            yield page


def _folder_rank(path: str) -> tuple[int, int, int]:
    names = path.lower().split("/") if path else []
    aside = 2 if _UNLIKELY.intersection(names) else int(_is_built(path))
    known = (*_LIKELY, *_BUILT)
    return aside, len(names), known.index(names[-1]) if path and names[-1] in known else len(known)


def _page_rank(page: str) -> tuple[object, ...]:
    aside, depth, usual = _folder_rank(parent(page))
    in_docs = "docs" in page.lower().split("/")
    return aside == 2 or in_docs, not _is_index(page), aside, depth, usual


def _project_rank(files: GameFiles, project: Project) -> tuple[object, ...]:
    """Rank a project, best first.

    A workspace's own scripts mostly pass the work on, and lose to the member that does it.
    """
    manifest = readable_manifest(files, project.root) or PackageManifest({})
    scripts = read_scripts(project.scripts, manifest.packages)
    is_game = _uses_game_library(files, project.root)
    passes_on = is_workspace(files, project.root) and not is_game
    aside, depth, usual = _folder_rank(project.root)
    return not scripts.bundles, not project.dev, aside, passes_on, not is_game, depth, usual


def _scripted(files: GameFiles, root: str, pages: list[str]) -> Project | None:
    """Return the folder's project, if its scripts are the way to play."""
    manifest = readable_manifest(files, root)
    if manifest is None:
        return None
    scripts = read_scripts(manifest.table("scripts"), manifest.packages)
    own = [page for page in pages if root in upwards(parent(page))]
    if not (scripts.dev or scripts.build):
        return None
    if pages and not own and not (scripts.bundles and scripts.dev):
        return None
    if own and not scripts.bundles:
        need = need_of(files, own[0])
        stale = _is_built(own[0].removeprefix(root)) and scripts.build
        can_help = scripts.own_server or scripts.build or need == "bundler"
        if (
            not stale
            and not scripts.own_server
            and (need in ("nothing", "packages") or not can_help)
        ):
            return None
    return replace(
        _with_packages(files, root, manifest),
        dev=scripts.dev,
        build=scripts.build,
    )


def _with_packages(files: GameFiles, root: str, manifest: PackageManifest) -> Project:
    install_root = install_root_of(files, root)
    shared = readable_manifest(files, install_root) or manifest
    return Project(
        "scripts",
        root=root,
        install_root=install_root,
        scripts=manifest.table("scripts"),
        needs_packages=bool(manifest.packages or shared.packages),
    )


def _page_game(files: GameFiles, pages: list[str], roots: list[str]) -> Project:
    page, need = pages[0], need_of(files, pages[0])
    root = next((folder for folder in upwards(parent(page)) if folder in roots), None)
    if root is not None and (need != "nothing" or _is_built(page.removeprefix(root))):
        read_manifest(files, root)  # A script in it may be the way to play.
    if need == "bundler" or (need == "missing_file" and parent(page).endswith("src")):
        # No script makes the game from its source, so a finished build is the best there is.
        built = (each for each in pages if _is_built(each) and need_of(files, each) == "nothing")
        if finished := next(built, None):
            page, need = finished, "nothing"
    if root is None:
        if need == "bundler":
            return Project("scripts")
        return Project("page", page=page, needs_packages=need == "packages")
    project = _with_packages(files, root, readable_manifest(files, root) or PackageManifest({}))
    if need == "bundler":
        return project
    return replace(project, kind="page", page=page, needs_packages=need == "packages")
