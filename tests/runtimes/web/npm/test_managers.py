"""Real Yarn and pnpm, fetched from this machine's registry."""

import json
import re
import shutil

import pytest

from studio.runtimes.web.npm import script_command
from studio.sandbox import Overlay
from tests.support.servers.registry import Registry, use_real_registry


@pytest.mark.parametrize(
    ("field", "title", "lock_name"),
    [
        ("yarn@4.9.2+sha512.00", "yarn 4", "yarn.lock"),
        ("pnpm@9.15.9", "pnpm 9", "pnpm-lock.yaml"),
    ],
)
async def test_a_missing_manager_is_fetched_once(game, monkeypatch, home, field, title, lock_name):
    use_real_registry(monkeypatch)
    command = title.split()[0]
    scripts = {"outer": f"{command} run inner", "inner": "node say.js"}
    manifest = {"packageManager": field, "scripts": scripts, "dependencies": {"ms": "2.1.3"}}
    say = "console.log(require('ms')('1s'), JSON.stringify(process.argv.slice(2)))"
    game.write({"package.json": manifest, "say.js": say})
    plan = await game.plan()
    assert (plan.manager, plan.fetches_manager, plan.lock_name) == (title, True, lock_name)
    await game.install(plan)
    assert game.ready
    assert game.read("package.json") == json.dumps(manifest)
    assert '1000 ["--port","1"]' in (await game.run("outer", "--port", "1")).stdout

    (copy,) = script_command(game.folder, game.project, "outer").readable_roots
    tried = await game.sandbox.run(
        f"ls {copy} && touch {copy}/package/planted", overlay=Overlay(readable_roots=[copy])
    )
    assert ("package" in tried.stdout, "Read-only" in tried.stderr) == (True, True)

    with Registry() as mirror, Registry("127.0.0.3") as own:
        mirror.use(monkeypatch)
        mirror.add("ms", "2.1.3")
        own.add("@fox/art", "1.0.0")
        (home / ".npmrc").write_text(f"@fox:registry={own.url}\n")
        plan = await game.plan(add=["@fox/art"])
        assert (plan.fetches_manager, plan.lock) == (False, "updated")
        before = game.read(lock_name)
        await game.install(plan, allowed_hosts=plan.other_hosts)
    assert (game.ready, "@fox/art" in game.read(lock_name)) == (True, True)

    game.write({lock_name: before.replace("2.1.3", "2.1.2")})
    game.write({"package.json": json.dumps(manifest).replace("2.1.3", "2.1.2")})
    assert not game.ready

    shutil.rmtree(home / "studio/cache/managers")
    assert script_command(game.folder, game.project, "inner").argv[0] == "npm"


async def test_yarn_1_takes_a_default_registrys_addresses_to_the_mirror(game, monkeypatch):
    use_real_registry(monkeypatch)
    scripts = {"ask": "env -u npm_config_registry yarn -s config"}
    game.write({"package.json": {"scripts": scripts}, "yarn.lock": ""})
    await game.install()
    assert "Fetching yarn 1…" in game.progress
    default = re.search(r"https://\S+", (await game.run("ask", "get", "registry")).stdout)[0]
    resolved = f'  resolved "{default}/dice/-/dice-1.0.0.tgz"\n'
    lock = f'# yarn lockfile v1\n\n\ndice@^1.0.0:\n  version "1.0.0"\n{resolved}'
    game.write({"package.json": {"dependencies": {"dice": "^1.0.0"}}, "yarn.lock": lock})
    with Registry() as mirror:
        mirror.use(monkeypatch)
        mirror.add("dice", "1.0.0")
        mirror.add("cup", "1.0.0")
        plan = await game.plan()
        assert (plan.other_hosts, plan.lock, plan.fetches_manager) == ((), "kept", False)
        await game.install(plan)
        assert (game.ready, game.read("yarn.lock")) == (True, lock)
        await game.install(await game.plan(add=["cup"]))
    assert f"{default}/dice/" in game.read("yarn.lock")
