import json
import os
import shutil

import pytest

from studio.base.errors import StudioError
from studio.npm.versions import is_outside
from studio.runtimes.web.npm import packages_fingerprint
from studio.runtimes.web.npm.hosts import named_hosts
from studio.runtimes.web.npm.requirements import read_requirements

DICE = {"dependencies": {"dice": "^1.0.0"}}
NPM = {"lockfileVersion": 3, "packages": {"node_modules/dice": {"version": "1.2.0"}}}
YARN = '# yarn lockfile v1\n\n"dice@1", dice@^1.0.0:\n  version "1.2.0"\n'
BERRY = '__metadata:\n  version: 6\n\n"dice@npm:1, dice@npm:^1.0.0":\n  version: 1.2.0\n'
PNPM_5 = "lockfileVersion: 5.4\nspecifiers:\n  dice: ^1.0.0\ndependencies:\n  dice: 1.2.0_a@1\n"
PNPM_6 = "lockfileVersion: '6.0'\ndependencies:\n  dice:\n    version: 1.2.0(a@1)\n"
PNPM_9 = (
    "lockfileVersion: '9.0'\n\nimporters:\n\n  .:\n    dependencies:\n      dice:\n"
    "        specifier: ^1.0.0\n        version: 1.2.0\n\npackages:\n\n  dice@1.2.0: {}\n"
)


@pytest.mark.parametrize(
    ("field", "locks", "manager"),
    [
        ("", {}, "npm "),
        ("bun@1.1.0", {"bun.lockb": ""}, "npm "),
        ("", {"yarn.lock": YARN}, "yarn 1"),
        ("", {"yarn.lock": BERRY}, "berry 3.8.7"),
        ("", {"yarn.lock": BERRY, ".yarnrc.yml": "yarnPath: a/yarn-3.6.4.cjs"}, "berry 3.6.4"),
        ("yarn@4.1.0", {"yarn.lock": YARN}, "yarn 1"),
        ("yarn@https://example.com/yarn.js", {"yarn.lock": BERRY}, "berry 3.8.7"),
        ("", {"pnpm-lock.yaml": PNPM_5}, "pnpm 7"),
        ("pnpm@9.1.0", {"pnpm-lock.yaml": PNPM_6}, "pnpm 8"),
        ("pnpm@9.1.0", {"pnpm-lock.yaml": PNPM_9}, "pnpm 9.1.0"),
        ("pnpm@11.0.0", {"pnpm-lock.yaml": PNPM_9}, "pnpm 10"),
        ("pnpm@9.1.0", {"yarn.lock": YARN}, "yarn 1"),
        ("", {"package-lock.json": NPM, "yarn.lock": YARN}, "npm "),
        ("", {"package-lock.json": {}, "yarn.lock": YARN}, "yarn 1"),
        ("yarn@1.22.0", {"package-lock.json": NPM, "yarn.lock": YARN}, "yarn 1"),
    ],
)
def test_the_lock_picks_the_manager(files, field, locks, manager):
    files.write({"package.json": {**DICE, "packageManager": field}, **locks})
    assert " ".join(read_requirements(files.folder, files.project).manager[:2]) == manager


@pytest.mark.parametrize(
    ("name", "lock"),
    [
        ("package-lock.json", json.dumps(NPM)),
        ("package-lock.json", json.dumps({"dependencies": {"dice": {"version": "1.2.0"}}})),
        *(("yarn.lock", lock) for lock in (YARN, BERRY)),
        *(("pnpm-lock.yaml", lock) for lock in (PNPM_5, PNPM_6, PNPM_9)),
    ],
)
def test_the_creators_own_packages_are_ready_while_they_match_the_lock(files, name, lock):
    files.write({"package.json": DICE, name: "\ufeff" + lock.replace("\n", "\r\n")})
    assert not files.ready
    files.write({"node_modules/dice/package.json": {"version": "1.2.0"}})
    assert files.ready
    files.write({"node_modules/dice/package.json": {"version": "1.3.0"}})
    assert not files.ready
    (files.folder / name).unlink()
    assert files.ready
    files.write({"package.json": {"dependencies": {"dice": "~1.2"}}})
    assert not files.ready


@pytest.mark.parametrize(
    ("wanted", "inside", "outside"),
    [
        ("^1.2.3", "1.9.0", "2.0.0"),
        ("^0.170.0", "0.170.4", "0.171.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("~1.2.3", "1.2.9", "1.2.2"),
        ("1.x", "1.9.0", "2.0.0"),
        (">= 1.2 <2", "1.2.0", "2.0.0"),
        ("1.0.0 - 2.1", "2.1.9", "2.2.0"),
        ("1.2.3 || >3", "4.0.0", "3.9.0"),
    ],
)
def test_ranges_are_read_as_npm_reads_them(wanted, inside, outside):
    assert (is_outside(inside, wanted), is_outside(outside, wanted)) == (False, True)
    assert not any(is_outside(outside, each) for each in ("*", "", "latest", "github:a/b"))


def test_the_fingerprint_follows_packages_and_nothing_else(files, tmp_path):
    files.write({"package.json": DICE, "yarn.lock": YARN})
    copy = shutil.copytree(files.folder, tmp_path / "copy")
    first = packages_fingerprint(copy, files.project)
    files.write({"package.json": {"name": "fox", **DICE}, "yarn.lock": YARN.replace("\n", "\r\n")})
    assert packages_fingerprint(files.folder, files.project) == first
    files.write({"yarn.lock": YARN.replace("1.2.0", "1.3.0")})
    assert packages_fingerprint(files.folder, files.project) != first


def test_every_source_of_packages_is_named_and_no_other_link(files):
    specs = ["fox/art#v1", "git+ssh://git@a.example:fox/b.git", "https://u:p@B.example:8443/c.tgz"]
    specs += ["gitlab:fox/d", "git@c.example:fox/e.git", "file:lib/f", "npm:@fox/g@1"]
    entry = {"resolved": "https://d.example/h.tgz", "funding": {"url": "https://no.example/"}}
    files.write(
        {
            "package.json": {
                "homepage": "https://no.example/",
                "dependencies": dict(enumerate(specs)),
            },
            "package-lock.json": {"packages": {"node_modules/h": entry}},
            ".npmrc": "; registry=https://no.example\n@fox:registry = https://e.example/npm",
            ".yarnrc": '"@cat:registry" "https://f.example"',
            ".yarnrc.yml": 'npmScopes:\n  dog:\n    npmRegistryServer: "https://g.example"\n',
        }
    )
    assert set(named_hosts(read_requirements(files.folder, files.project))) == {
        *("github.com", "codeload.github.com", "gitlab.com", "b.example:8443"),
        *(f"{letter}.example" for letter in "acdefg"),
    }


@pytest.mark.parametrize(
    ("name", "lock"),
    [
        ("yarn.lock", YARN + '  resolved "https://a.example/dice.tgz"\n'),
        ("yarn.lock", BERRY + '  resolution: "dice@https://a.example/dice.tgz"\n'),
        ("pnpm-lock.yaml", PNPM_9 + "  a@1:\n    resolution: {tarball: https://a.example/a.tgz}\n"),
        ("pnpm-workspace.yaml", "packages: [apps/*]\noverrides: {a: 'https://a.example/a.tgz'}\n"),
    ],
)
def test_the_sources_in_yarns_and_pnpms_files_are_named(files, name, lock):
    files.write({"package.json": DICE, name: lock + "# https://no.example/\n"})
    assert named_hosts(read_requirements(files.folder, files.project)) == ["a.example"]


@pytest.mark.parametrize(
    "name",
    [
        *("--global", "", "../dice", "/dice", ".", "fox/dice", "dice.tgz", "dice@a.tgz", "dice\n"),
        *("https://example.com/a", "dice@file:a", "dice@npm:b", "dice@..", "dice@a/b", "a b"),
    ],
)
async def test_only_registry_names_can_be_added(files, name):
    with pytest.raises(StudioError) as caught:
        await files.plan(add=[name])
    assert caught.value.code == "bad_package_name"


async def test_planning_changes_nothing(files, registry):
    names = ("three", "@types/three@^0.170.0", "pixi.js@latest")
    assert (await files.plan(add=names)).names == names
    assert (list(files.folder.iterdir()), registry.requests) == ([], [])


@pytest.mark.parametrize("spec", ["workspace:*", "catalog:", "file:../art"])
async def test_a_member_opened_alone_is_told_to_open_the_whole(files, spec):
    files.write({"package.json": {"dependencies": {"art": spec}}})
    with pytest.raises(StudioError, match="Open the folder of the whole project"):
        await files.plan()


async def test_a_lock_that_is_a_pipe_is_refused(files):
    files.write({"package.json": DICE})
    os.mkfifo(files.folder / "yarn.lock")
    with pytest.raises(StudioError, match=r"yarn\.lock is not an ordinary file"):
        await files.plan()


async def test_a_node_in_the_game_is_not_run_and_an_old_one_is_named(files, monkeypatch, home):
    npm = shutil.which("npm")
    files.write({"package.json": DICE, "pnpm-lock.yaml": PNPM_9})
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo v16.0.0 || exec {shutil.which("node")} "$@"'
    for folder, code in ((files.folder, "node_missing"), (home, "node_too_old")):
        (folder / "npm").symlink_to(npm)
        (folder / "node").write_text(script)
        (folder / "node").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))
        with pytest.raises(StudioError) as caught:
            await files.plan()
        assert caught.value.code == code
