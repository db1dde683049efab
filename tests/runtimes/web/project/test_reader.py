import json
import os

import pytest

from studio.base.errors import StudioError
from studio.runtimes.web.project import Project, read_project

PAGE = "<canvas></canvas><script>play()</script>"
TS_PAGE = '<script type="module" src="/src/main.ts"></script>'
VITE = {"scripts": {"dev": "vite", "build": "tsc && vite build"}, "devDependencies": {"vite": "5"}}


def module(code):
    return {"index.html": '<script type="module" src="main.js"></script>', "main.js": code}


@pytest.fixture
def read(tmp_path):
    def read(files):
        for name, content in files.items():
            content = json.dumps(content, indent=2) if isinstance(content, dict) else content
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_project(tmp_path)

    return read


@pytest.mark.parametrize(
    ("page", "others"),
    [
        ("index.html", ["game.html", "public/index.html"]),
        ("Index.html", []),
        ("INDEX.HTM", []),
        ("snake.html", ["404.html", "README.html", "docs/index.html"]),
        ("game.html", ["about.html"]),
        ("public/index.html", ["docs/index.html", "dist/index.html", "examples/index.html"]),
        ("docs/index.html", ["coverage/index.html", "node_modules/a/index.html"]),
        ("projects/2020/fox/index.html", [".git/index.html"]),
    ],
)
def test_the_page_is_found_among_others(read, page, others):
    assert read(dict.fromkeys([page, *others], PAGE)) == Project("page", page=page)


def test_reports_and_packages_are_not_games(read):
    assert read({"coverage/index.html": PAGE, "node_modules/a/index.html": PAGE}).kind == "empty"


@pytest.mark.parametrize(
    ("scripts", "dev", "build"),
    [
        (VITE["scripts"] | {"preview": "vite preview"}, "dev", "build"),
        ({"dev": "node log.js dev & vite --config vite/config.dev.mjs"}, "dev", None),
        ({"start": "webpack serve --open", "prod": "webpack --mode production"}, "start", "prod"),
        ({"dev": "webpack --watch", "start": "cross-env A=1 webpack-dev-server"}, "start", None),
        ({"start": "parcel src/index.html", "build": "parcel build src/a.html"}, "start", "build"),
        ({"dev": "esbuild a.ts --servedir=www", "make": "esbuild a.ts --bundle"}, "dev", "make"),
        ({"dev": "npm run build -- --serve=8000", "build": "esbuild a.ts"}, "dev", "build"),
        ({"dev": "tsc -w", "build": "tsc", "check": "tsc --noEmit"}, None, "build"),
        ({"dev": "rollup -cw", "build": "rollup -c"}, None, "build"),
        ({"start": "electron .", "web": "vite"}, "web", None),
        ({"dev": 'concurrently "vite" "electron ."', "build": "vite build"}, None, "build"),
        ({"start": "npm run go", "go": "yarn vite"}, "start", None),
        ({"dev": "run-p dev:*", "dev:ts": "tsc -w", "dev:web": "serve ."}, "dev", None),
        ({"dev": 'concurrently "npm:a" "npm:b"', "a": "tsc -w", "b": "serve"}, "dev", None),
        ({"start": "node server.js"}, "start", None),
        ({"start": "node server.js", "dev:client": "vite"}, "dev:client", None),
        ({"start": "node ./node_modules/vite/bin/vite.js"}, "start", None),
        ({"start": "serve dist", "build": "webpack"}, None, "build"),
        ({"dev": "npm run dev", "build": "npm run w -- build", "w": "vite"}, "w", "build"),
        ({"docs:dev": "vite docs", "build": "node tools/make.js"}, None, "build"),
    ],
)
def test_only_a_script_that_serves_is_the_dev_script(read, scripts, dev, build):
    project = read({"package.json": {"scripts": scripts}, "index.html": TS_PAGE})
    assert (project.kind, project.dev, project.build) == ("scripts", dev, build)


def test_rollup_serves_with_a_plugin_for_it(read):
    manifest = {"scripts": {"watch": "rollup -cw"}, "devDependencies": {"rollup-plugin-serve": "1"}}
    assert read({"package.json": manifest}).dev == "watch"


@pytest.mark.parametrize("build", ["vite build", "node make.js"])
def test_a_committed_build_loses_to_its_source(read, build):
    files = {"package.json": {"scripts": {"build": build}}, "dist/index.html": PAGE}
    assert read(files).kind == "scripts"


def test_a_committed_build_plays_when_nothing_can_make_another(read):
    assert read({"index.html": TS_PAGE, "dist/index.html": PAGE}).page == "dist/index.html"


@pytest.mark.parametrize(
    "scripts",
    [{"lint": "eslint ."}, {"start": "http-server -p 80"}, {"build": "zip -r game.zip ."}],
)
def test_a_working_page_needs_none_of_the_tools_beside_it(read, scripts):
    manifest = {"scripts": scripts, "devDependencies": {"eslint": "9"}}
    project = read({"package.json": manifest, "index.html": PAGE, "editor/package.json": VITE})
    assert (project.kind, project.page, project.needs_packages) == ("page", "index.html", False)


@pytest.mark.parametrize(
    ("files", "kind", "needs_packages"),
    [
        ({"index.html": '<script src="node_modules/p5/p5.js"></script>'}, "page", True),
        (module('import "./node_modules/three/three.js"'), "page", True),
        ({"index.html": TS_PAGE}, "scripts", True),
        (module('import * as THREE from "three"'), "scripts", True),
        (
            module('import "./a.js"') | {"a.js": "import {\n a,\n b\n} from 'three'"},
            "scripts",
            True,
        ),
        (module('import "./style.css"'), "scripts", True),
        (module('// import "three"\n/*\nimport "b"\n*/\nexport const a = "b"'), "page", False),
        (module('import "https://example.com/three.js"'), "page", False),
        (
            module('import "three"')
            | {"index.html": "<script type=importmap>{}</script><script type=module src=main.js>"},
            "page",
            False,
        ),
    ],
)
def test_a_pages_scripts_say_what_it_takes(read, files, kind, needs_packages):
    project = read({"package.json": {"dependencies": {"three": "1"}}, **files})
    assert (project.kind, project.needs_packages) == (kind, needs_packages)


@pytest.mark.parametrize(
    ("top", "install_root"),
    [
        ({}, "apps/fox"),
        ({"package.json": {"workspaces": ["apps/*"], "scripts": {"dev": "turbo dev"}}}, ""),
        ({"package.json": {"workspaces": {"packages": ["./apps/**"]}}}, ""),
        ({"package.json": {"workspaces": ["apps/*", "!apps/fox"]}}, "apps/fox"),
        ({"pnpm-workspace.yaml": "packages:\r\n  # all\r\n  - 'apps/*'\r\nother: 1\r\n"}, ""),
    ],
)
def test_a_game_is_found_in_a_larger_repository(read, tmp_path, top, install_root):
    server = {"apps/server/package.json": {"scripts": {"start": "node server.js"}}}
    project = read({**top, **server, "apps/fox/package.json": VITE, "apps/fox/index.html": TS_PAGE})
    assert (project.root, project.install_root, project.dev) == ("apps/fox", install_root, "dev")
    alone = read_project(tmp_path / "apps/fox")
    assert (alone.root, alone.install_root, alone.dev) == ("", "", "dev")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_files_read_the_same_however_they_were_saved(read, encoding):
    files = {"package.json": json.dumps(VITE, indent=2), "index.html": TS_PAGE}
    clean = read(files)
    assert read({k: v.replace("\n", "\r\n").encode(encoding) for k, v in files.items()}) == clean


def test_a_broken_manifest_matters_only_to_a_game_that_needs_it(read):
    assert read({"package.json": '{\n"a": 1\n"b": 2}', "index.html": PAGE}).kind == "page"
    with pytest.raises(StudioError, match=r"package\.json has a mistake on line 3") as caught:
        read({"index.html": TS_PAGE})
    assert caught.value.code == "bad_manifest"


@pytest.mark.parametrize("text", ["", "[]", "[" * 100_000, " " * 2_000_000 + "{}"], ids=len)
def test_a_manifest_that_is_no_object_is_refused(read, text):
    with pytest.raises(StudioError, match=r"game/package\.json"):
        read({"game/package.json": text})


def test_fields_of_the_wrong_type_are_passed_over(read):
    manifest = {"scripts": {"dev": 1, "start": "vite '"}, "dependencies": [], "workspaces": 3}
    assert read({"package.json": manifest}).dev == "start"


@pytest.mark.parametrize(
    ("engine", "source"),
    [
        ("Godot 3", {"project.godot": "", "shell.html": '<canvas><script src="$GODOT_URL">'}),
        ("Godot", {"fox/project.godot": "", "docs/index.html": "<script>menu()</script>"}),
        ("Unity", {"Assets/Web/index.html": PAGE, "ProjectSettings/ProjectVersion.txt": ""}),
        ("Unreal", {"Fox.uproject": ""}),
        ("GameMaker", {"Fox.yyp": ""}),
        ("LÖVE", {"main.lua": ""}),
    ],
)
def test_another_engines_source_is_named_and_its_web_export_plays(read, engine, source):
    assert read(source) == Project("other_engine", engine=engine)
    assert read({"build/web/index.html": PAGE}) == Project("page", page="build/web/index.html")


def test_links_out_of_the_game_and_pipes_are_not_read(read, tmp_path, home):
    (home / "index.html").write_text(PAGE)
    (tmp_path / "index.html").symlink_to(home / "index.html")
    (tmp_path / "public").symlink_to(home)
    os.mkfifo(tmp_path / "package.json")
    assert read({}).kind == "empty"
    (tmp_path / "Index.html").symlink_to("page.txt")
    assert read({"page.txt": PAGE}).page == "Index.html"
