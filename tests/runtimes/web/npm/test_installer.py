"""Real npm, in the real sandbox, against a registry of the tests' own."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest

from studio.base.errors import StudioError
from studio.runtimes.web.npm import install, plan_install
from studio.sandbox import ProcessSandbox
from studio.sandbox.host.search_path import toolchain_path
from tests.support.servers.registry import Registry, use_npm

DICE = {"dependencies": {"dice": "^1.0.0"}}
SAY = "console.log(require('dice'), JSON.stringify(process.argv.slice(2)))"


async def refusal(work):
    with pytest.raises(StudioError) as caught:
        await work
    return caught.value


async def test_packages_are_installed_and_the_registry_closes_again(game, registry):
    fetch = f"curl -sf {registry.url}dice"
    scripts = {"say": "node say.js", "postinstall": fetch}
    game.write({"package.json": {**DICE, "scripts": scripts}, "say.js": SAY})
    plan = await game.plan()
    assert (plan.registries, plan.names, plan.lock) == ((registry.host,), ("dice",), "created")
    assert not game.ready
    assert await game.install(plan) == "Installed dice with npm. package-lock.json was created."
    assert game.ready
    assert "Downloading packages…" in game.progress
    assert 'six ["--port","a b"]' in (await game.run("say", "--port", "a b")).stdout
    assert [each.kind for each in (await game.sandbox.run(fetch)).violations] == ["network"]


async def test_a_lock_changes_only_when_the_plan_says_so(game, registry):
    game.write({"package.json": DICE})
    await game.install()
    lock = game.read("package-lock.json").replace("\n", "\r\n")
    registry.add("dice", "2.0.0")
    meddle = {"postinstall": "echo >> package-lock.json; touch yarn.lock ran"}
    game.write({"package-lock.json": lock, "package.json": {**DICE, "scripts": meddle}})
    kept = await game.plan()
    assert await game.install(kept) == "Installed dice with npm."
    assert (game.folder / "ran").exists()
    assert not (game.folder / "yarn.lock").exists()

    game.write({"package.json": {"dependencies": {"dice": "2"}}})
    assert (await refusal(game.install(kept))).code == "plan_outdated"
    assert (await refusal(game.install())).code == "lock_outdated"
    assert game.read("package-lock.json") == lock
    assert "package-lock.json was updated" in await game.install(await game.plan(update_lock=True))
    assert game.ready


async def test_a_damaged_lock_is_offered_an_update(game, registry):
    game.write({"package.json": {}, "package-lock.json": "{ oops"})
    assert (await refusal(game.install())).code == "lock_outdated"


async def test_a_package_is_added_to_a_game_with_no_manifest(game, registry):
    game.write({"index.html": "<script>play()</script>"})
    error = await refusal(game.install(await game.plan(add=["dyce"])))
    assert (error.code, "dyce" in error.message) == ("no_such_package", True)
    assert [path.name for path in game.folder.iterdir()] == ["index.html"]
    await game.install(await game.plan(add=["dice@>=1 <2"], dev=True))
    assert list(json.loads(game.read("package.json"))["devDependencies"]) == ["dice"]
    await refusal(game.install(await game.plan(add=["dice@9"])))
    assert game.ready


async def test_another_host_is_reached_only_when_allowed(game, registry):
    with Registry("127.0.0.3") as other:
        game.write({"package.json": {"dependencies": {"far": other.add("far", "1.0.0")}}})
        plan = await game.plan()
        assert plan.other_hosts == (other.host,)
        error = await refusal(game.install(plan))
        assert (error.code, other.host in error.message, other.requests) == (
            "site_blocked",
            True,
            [],
        )
        await game.install(plan, allowed_hosts=plan.other_hosts)
        assert game.ready


@pytest.mark.full
async def test_npm_12_installs_what_npm_11_did_unless_the_game_lists_its_scripts(
    files, registry, monkeypatch
):
    use_npm(monkeypatch, 12)
    files.write({"own/package.json": {"name": "own", "version": "1.0.0"}})
    git = "git init -q && git add . && git -c user.name=a -c user.email=a@a.test commit -qm a"
    subprocess.run(git, shell=True, cwd=files.folder / "own", check=True)
    registry.add("built", "1.0.0", scripts={"install": "echo $npm_config_user_agent > ran"})
    ran = files.folder / "node_modules/built/ran"
    async with await ProcessSandbox.create(
        writable_roots=[files.folder], path_resolver=toolchain_path
    ) as files.sandbox:
        with Registry("127.0.0.3") as other:
            far, own = other.add("far", "1.0.0"), f"git+file://{files.folder}/own"
            files.write({"package.json": {"dependencies": {"built": "1", "far": far, "own": own}}})
            await files.install(allowed_hosts=[other.host])
        assert (files.ready, ran.read_text()[:7]) == (True, "npm/12.")
        shutil.rmtree(files.folder / "node_modules")
        files.write({"package.json": {"dependencies": {"built": "1"}, "allowScripts": {}}})
        await files.install(await files.plan(update_lock=True))
        assert (files.ready, ran.exists()) == (True, False)


async def test_the_users_scopes_pass_in_and_their_tokens_do_not(game, registry, home):
    with Registry("127.0.0.1") as own:
        own.add("@fox/art", "1.0.0", scripts={"install": "env > ../../../seen; cat ~/.npmrc; true"})
        address = f"localhost:{own.port}"
        own.files["/@fox/art"] = own.files["/@fox/art"].replace(own.host.encode(), address.encode())
        (home / ".npmrc").write_text(
            f"@fox:registry=http://{address}\n//{address}/:_authToken=canary-token\n"
        )
        game.write({"package.json": {"dependencies": {"@fox/art": "1"}}})
        plan = await game.plan()
        assert plan.registries == (registry.host, address)
        await game.install(plan)
        assert "canary" not in game.read("seen") + repr(plan.settings)
        assert {headers.get("Authorization") for _, headers in own.requests} == {None}


async def test_a_lock_made_with_the_default_registry_installs_from_a_mirror(game, registry):
    game.write({"package.json": DICE})
    default = (await game.plan()).settings.built_in
    entry = {"version": "1.0.0", "resolved": f"https://{default}/dice/-/dice-1.0.0.tgz"}
    lock = json.dumps({"lockfileVersion": 1, "dependencies": {"dice": entry}})
    game.write({"package-lock.json": lock, ".npmrc": f"registry=https://{default}/"})
    plan = await game.plan()
    assert (plan.other_hosts, plan.registries) == ((), (registry.host,))
    await game.install(plan)
    assert game.ready
    assert game.read("package-lock.json") == lock


async def test_a_canceled_or_failed_install_is_not_ready(game, registry):
    game.write({"package.json": {**DICE, "scripts": {"postinstall": "touch begun; sleep 100"}}})
    plan = await game.plan()
    task = asyncio.create_task(game.install(plan))
    while not (game.folder / "begun").exists() and not task.done():
        await asyncio.sleep(0.02)
    assert not game.ready
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert (game.folder / "node_modules/dice/index.js").exists()
    assert not game.ready

    game.write({"package.json": {**DICE, "scripts": {"postinstall": "echo No paint >&2; exit 3"}}})
    error = await refusal(game.install(plan))
    assert (error.code, "\nNo paint" in error.message, game.ready) == (
        "install_failed",
        True,
        False,
    )
    await game.sandbox.run("sleep 0.05; touch node_modules/.package-lock.json")
    assert game.ready, "the creator's own install counts"


async def test_a_copy_installs_offline_from_the_games_cache(game, registry, tmp_path):
    game.write({"package.json": DICE})
    plan = await game.plan()
    assert (await refusal(game.install(plan, offline=True))).code == "not_cached"
    await game.install(plan)
    skip = shutil.ignore_patterns("node_modules")
    copy, asked = (
        shutil.copytree(game.folder, tmp_path / "copy", ignore=skip),
        len(registry.requests),
    )
    plan = await plan_install(copy, game.project)
    await install(game.sandbox, copy, plan, on_progress=print, offline=True)
    assert (copy / "node_modules/dice/index.js").exists()
    assert len(registry.requests) == asked


async def test_a_registry_that_is_down_is_named_as_the_cause(game, monkeypatch):
    with Registry() as gone:
        gone.use(monkeypatch)
    game.write({"package.json": DICE})
    assert (await refusal(game.install())).code == "registry_unreachable"


async def test_a_workspace_is_installed_at_its_top(game, registry):
    member = {"name": "fox", "dependencies": {"art": "*"}, "scripts": {"dev": "node server.js"}}
    game.write(
        {
            "package.json": {"workspaces": ["parts/*"]},
            "parts/art/package.json": {"name": "art", "version": "1.0.0"},
            "parts/fox/package.json": member,
            "parts/fox/server.js": SAY,
        }
    )
    await game.install(await game.plan(add=["dice"]))
    assert "dice" in game.read("parts/fox/package.json")
    assert "dice" in game.read("package-lock.json")
    assert game.ready
    assert "six" in (await game.run("dev")).stdout


async def test_peers_that_disagree_do_not_stop_an_old_game(game, registry):
    registry.add("cup", "1.0.0", peerDependencies={"dice": "2"})
    registry.add("dice", "2.0.0")
    game.write({"package.json": {"dependencies": {"dice": "1", "cup": "1"}}})
    await game.install()
    assert game.ready


async def test_the_command_says_which_flag_it_lacks(files, registry):
    async def studio(*flags):
        argv = [sys.executable, "-m", "studio", "install", files.folder, *flags]
        child = await asyncio.create_subprocess_exec(*argv, stdout=-1, stderr=-2)
        return (await child.communicate())[0].decode(), child.returncode

    with Registry("127.0.0.3") as other:
        wanted = {"far": other.add("far", "1.0.0"), "dice": "1"}
        files.write({"package.json": {"dependencies": wanted}, "package-lock.json": {}})
        said, status = await studio()
        assert (f"--allow-domain {other.host}" in said, status) == (True, 1)
        said, status = await studio("--allow-domain", other.host)
        assert ("--update-lock" in said, status) == (True, 1)
        said, status = await studio("--allow-domain", other.host, "--update-lock")
        assert ("Installed far and dice" in said, status, files.ready) == (True, 0, True)
