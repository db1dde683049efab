import os
import socket
import tempfile

import platformdirs
import pytest

from studio.sandbox import Overlay, Refused
from studio.sandbox.policy import base_policy, paths
from studio.sandbox.policy.secret_paths import Secret, SecretMap, known_secrets
from tests.sandbox.linux.probes import Shell, can, can_read, can_write, output, reported
from tests.support.machine import CANARY, SYSTEM_PATH, put


async def test_home_other_games_and_shared_folders_are_out_of_sight(box, game, home, tmp_path):
    assert await can_read(box, put(game / "mine.txt"))
    assert await can_read(box, "/etc/passwd")
    for hidden in (home / "Documents/tax.txt", game.with_name("other") / "idea", tmp_path / "a"):
        assert not await can_read(box, put(hidden))
        assert await can_read(box, hidden, readable_roots=[hidden.parent])
        assert not await can_write(box, hidden, readable_roots=[hidden.parent])
        assert await can_write(box, hidden, writable_roots=[hidden])
    assert not await can(box, "test -e /run -o -e /var/tmp")


async def test_a_home_or_a_game_inside_a_system_folder_is_hidden_too(create, home, monkeypatch):
    monkeypatch.setattr(base_policy, "_SYSTEM", (*base_policy._SYSTEM, str(home.parent)))
    elsewhere = put(home.with_name(f"{home.name}-system") / "other-game/idea")
    box = await create(other_games=[elsewhere.parent])
    assert await can_read(box, put(elsewhere.parent.with_name("library")))
    assert not await can_read(box, elsewhere)
    assert not await can_read(box, put(home / "notes"))
    assert await can_write(box, "mine")


async def test_the_users_packages_are_read_only_if_the_studio_loads_from_them(
    create, game, monkeypatch
):
    library = put(game / "site-packages/library.py")
    monkeypatch.setattr("site.USER_SITE", str(library.parent))
    assert await can_write(await create(), library)
    monkeypatch.syspath_prepend(library.parent)
    assert not await can_write(await create(), library)


async def test_a_write_elsewhere_fails_and_never_vanishes(box, game, home):
    for path in ("../beside", home / ".bashrc", "/new", "/usr/new", "/dev/new", "/sandbox/new"):
        assert not await can_write(box, path), path
    for path in ("here", "/tmp/new", "/dev/shm/new", "/dev/null"):
        assert await can_write(box, path), path
    assert os.listdir(game.parent) == ["game"]


async def test_a_secret_folder_in_etc_is_covered_by_the_runs_own_memory(box, create):
    folder = "/etc/ssl"
    covered = await create(secret_paths=[folder], memory_mib=100)
    assert await can(box, f"ls {folder}/certs")
    assert not await can(covered, f"ls {folder}")
    assert not await can_write(covered, f"{folder}/a")
    assert await output(covered, f"chmod 700 {folder}; ls -A {folder}; touch {folder}/a") == ""
    assert not os.path.exists(f"{folder}/a")
    assert not await can(covered, f"test -e {folder}/a")
    result = await covered.run(f"chmod 700 {folder}; head -c 200M /dev/zero > {folder}/a; sleep 60")
    assert reported(result, "memory") == ["100 MiB"]


async def test_a_covered_folder_stays_empty_whatever_is_done_to_its_mode(create, game):
    hidden, holder = put(game / "hidden/canary").parent, put(game / "holder/canary").parent
    box = await create(deny_read=[hidden], deny_write=[game / "new", game / "new/deeper"])
    for folder in (hidden, game / ".claude", game / "new", game / "new/deeper"):
        assert not await can(box, f"chmod 777 {folder}; touch {folder}/planted"), folder
    assert not await can(box, f"ls {hidden}")
    assert await output(box, "ls -A .claude") == ""
    assert await can(box, f"chmod 777 {holder}; touch {holder}/planted")


async def test_scratch_tmp_and_home_are_shared_by_runs_and_private_to_the_sandbox(create):
    first, second = await create(), await create()
    places = '"$TMPDIR/a" /tmp/b "$HOME/c"'
    await output(first, f'test "$TMP$TEMP" = "$TMPDIR$TMPDIR" && touch {places}')
    assert await can(first, f"ls {places}")
    assert await can(second, f"for f in {places}; do test ! -e $f || exit 1; done")
    assert os.listdir(first.scratch_dir) == ["a"]
    await first.close()
    assert not first.scratch_dir.exists()


async def test_a_given_scratch_folder_has_a_short_path_inside(create, tmp_path):
    scratch = tmp_path / ("d" * 120)
    box = await create(scratch_dir=scratch, secret_paths=[tmp_path])
    assert len(await output(box, 'touch "$TMPDIR/a"; realpath "$TMPDIR"')) <= 64
    assert os.listdir(scratch) == ["a"]
    assert not await can_read(box, put(tmp_path / "chats.db"), readable_roots=[tmp_path.parent])


async def test_package_caches_last_and_belong_to_one_game(create, tmp_path):
    first = await create()
    await output(first, 'mkdir -p "$(npm config get cache)" && touch "$(npm config get cache)/a"')
    await first.close()
    assert await can(await create(), 'test -e "$npm_config_cache/a"')
    assert not await can(await create(writable_roots=[tmp_path]), 'test -e "$npm_config_cache/a"')


async def test_every_secret_path_stays_shut_under_an_opened_home(create, home):
    rows = known_secrets([str(home)], {})
    files = [f"{row.path}/file" if row.is_folder else row.path for row in rows]
    files = [put(home / path) for path in files if path.startswith(f"{home}/")]
    assert len(files) > 60
    notes = put(home / "notes", "public")
    box = await create(readable_roots=[home])
    result = await box.run(["cat", notes, *files, put(home / "studio/data/chats.db")])
    assert result.stdout == "public"


def test_a_file_of_roots_is_hidden_as_soon_as_the_user_can_open_it(monkeypatch):
    secrets = SecretMap([Secret("/etc/passwd", "a stand-in", "user", False)], paths.Disk())
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        assert secrets.to_hide() == {}
    assert secrets.to_hide() == {"/etc/passwd": "file"}


def test_the_table_covers_the_studios_folders_and_the_systems_keys(home):
    folders = platformdirs.PlatformDirs("playpen-studio")
    wanted = {folders.user_config_dir, folders.user_data_dir, folders.user_cache_dir, "/etc/shadow"}
    assert wanted <= {row.path for row in known_secrets([str(home)], {})}


@pytest.mark.parametrize(
    ("variable", "below"),
    [
        ("CLAUDE_CONFIG_DIR", ".credentials.json"),
        ("CODEX_HOME", "auth.json"),
        ("XDG_DATA_HOME", "opencode/auth.json"),
        ("XDG_STATE_HOME", "opencode/password"),
        ("XDG_CONFIG_HOME", "itch/butler_creds"),
    ],
)
async def test_a_secret_is_followed_to_where_a_variable_moved_it(
    create, tmp_path, monkeypatch, variable, below
):
    secret = put(tmp_path / "moved" / below)
    assert await can_read(await create(readable_roots=[tmp_path]), secret)
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    assert not await can_read(await create(readable_roots=[tmp_path]), secret)


async def test_a_secret_is_shut_by_any_spelling_or_link(create, game, home, tmp_path):
    folder, file = put(tmp_path / "aws/credentials"), put(tmp_path / "dotfiles/id")
    (home / ".aws").symlink_to(folder.parent)
    (home / ".ssh").mkdir()
    (home / ".ssh/id").symlink_to(file)
    (game / "link").symlink_to(folder)
    box = await create(readable_roots=[home, tmp_path])
    assert await can_read(box, put(tmp_path / "dotfiles/vimrc"))
    for path in (folder, file, "link", "../../.aws//credentials", f"/proc/self/root{folder}"):
        assert not await can_read(box, path)
    assert not await can(box, f'ln {file} hard && test -n "$(cat hard)"')


async def test_a_missing_secret_cannot_be_planted_under_a_writable_root(create, home):
    other = put(home / ".config/editor/settings")
    box = await create(writable_roots=[home / ".config"])
    assert await can_write(box, other)
    assert not await can_write(box, home / ".config/gh/hosts.yml")
    assert not await can(box, "mv git old && mkdir git && echo x > git/credentials")
    assert os.listdir(home / ".config") == ["editor"]


async def test_a_secret_that_appears_under_an_opened_root_ends_the_run(box, home):
    shell = await Shell.start(box, readable_roots=[home])
    put(home / "notes")
    assert await shell.can(f"sleep .3; cat {home}/notes")
    put(home / ".netrc")
    assert reported(await shell.child.wait(), "protection") == [f"{home}/.netrc"]


async def test_an_opening_never_lifts_a_deny_and_says_so(create, game, home):
    secret, conf = put(home / ".ssh/id"), put(game / "conf/a")
    box = await create(deny_write=[conf.parent])
    overlay = Overlay(readable_roots=[secret], writable_roots=[conf])
    result = await box.run(f"cat {secret}; echo x > conf/a; echo ran", overlay=overlay)
    assert (result.stdout, conf.read_text()) == ("ran\n", CANARY)
    assert reported(result, "overruled") == [str(secret), str(conf)]


async def test_a_deny_cannot_be_escaped_by_moving_what_holds_it(create, game):
    secret, fixed = put(game / "a/b/secret"), put(game / "a/c/fixed")
    box = await create(
        deny_read=[secret], deny_write=[fixed, game / "x/y/missing", fixed.with_name("f")]
    )
    for script in (
        "mv a z",
        "mv a/b a/z",
        "rm a/b/secret",
        "mv a/c a/z",
        "mv x z",
        "rmdir x/y/missing",
    ):
        assert not await can(box, script), script
    assert not await can_write(box, "x/y/missing")
    assert await can_write(box, "x/y/other")
    assert await can_read(box, fixed)
    assert sorted(os.listdir(game / "x/y")) == ["other"]


async def test_removing_a_link_does_not_lift_the_deny_that_named_it(create, game):
    secret = put(game / "real")
    (game / "link").symlink_to("real")
    box = await create(deny_read=[game / "link"])
    assert await can(box, "rm link")
    assert not await can_read(box, secret)
    assert (game / "link").is_symlink()


async def test_later_rules_hold_from_the_next_process(box, game, tmp_path):
    earlier, file = await Shell.start(box), put(game / "a")
    box.allow_write(tmp_path)
    box.deny_write(file)
    assert (await can_write(box, tmp_path / "b"), await can_write(box, file)) == (True, False)
    assert (await earlier.can(f"touch {tmp_path}/b"), await earlier.can("touch a")) == (False, True)


async def test_a_game_named_through_a_link_works_by_both_names(create, game, tmp_path):
    (tmp_path / "home").symlink_to(game.parent)
    box = await create(writable_roots=[tmp_path / "home/game"])
    assert await can_write(box, tmp_path / "home/game/a")
    assert await can_read(box, game / "a")
    assert not await can_write(box, tmp_path / "home/game/.claude/a")


async def test_a_link_in_the_game_never_says_what_is_opened(box, game, home):
    private = put(home / "Documents/tax")
    (game / "assets").symlink_to(private.parent)
    with pytest.raises(Refused, match="is a link"):
        await box.run("true", overlay=Overlay(readable_roots=[game / "assets"]))
    assert await can_read(box, "assets/tax", readable_roots=[private.parent])


async def test_the_hosts_sockets_are_out_of_reach_even_in_an_opened_folder(box, game):
    connect = (
        'python3 -c "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])" "$1"'
    )
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind(str(game / "host.sock"))
        daemon.listen()
        assert not await can(box, connect, "host.sock")
    serve = "import socket; s = socket.socket(socket.AF_UNIX); s.bind('own'); s.listen()"
    serve += "; print(); input()"
    async with await box.spawn(["python3", "-u", "-c", serve]) as child:
        await child.stdout.readline()
        assert await can(box, connect, "own")


async def test_own_home_opens_one_agents_home_for_one_sandbox(create, home):
    agents = home / "studio/data/agents"
    mine, theirs = put(agents / "claude/token"), put(agents / "codex/token")
    box = await create(own_home=mine.parent, readable_roots=[home])
    assert await can_write(box, mine)
    for other in (theirs, put(home / "studio/data/chats.db"), put(home / ".claude/token")):
        assert not await can_read(box, other)
    assert not await can_read(box, mine, deny_read=[mine])
    assert not await can_read(await create(readable_roots=[home]), mine)
    assert await can_read(await create(own_home=home / ".claude"), home / ".claude/token")
    for wrong in (agents, agents.parent, home, home / ".ssh", home / ".ssh/agents/a", home / "x"):
        with pytest.raises(Refused, match="not an agent's home"):
            await create(own_home=wrong)
    for wrong in (home / ".ssh/scratch", home / "studio", mine.parent):
        with pytest.raises(Refused, match="cannot be the scratch"):
            await create(scratch_dir=wrong)


def tool(path, script="echo ran"):
    return put(path, f"#!/bin/sh\n{script}\n", 0o755)


async def test_a_toolchain_under_home_opens_without_its_neighbours(create, home):
    node, local = home / ".nvm/versions/node/v22", home / ".local"
    put(node / "lib/node_modules/tool/data", "ran")
    tool(node / "lib/node_modules/tool/cli", 'cat "$(dirname "$(realpath "$0")")/data"')
    put(local / "share/pipx/app/pyvenv.cfg")
    put(local / "share/pipx/app/lib/data", "ran")
    tool(local / "share/pipx/app/bin/app", f"cat {local}/share/pipx/app/lib/data")
    tool(home / "project/script")
    (node / "bin").mkdir()
    (local / "bin").mkdir()
    (node / "bin/tool").symlink_to("../lib/node_modules/tool/cli")
    (local / "bin/app").symlink_to(local / "share/pipx/app/bin/app")
    (local / "bin/script").symlink_to(home / "project/script")
    box = await create(path_resolver=lambda: f"{node}/bin:{local}/bin:{home}:{SYSTEM_PATH}")
    for name in ("tool", "app", "script"):
        assert await output(box, [name]) == "ran"
    for neighbour in (".nvm/alias", ".local/share/notes", ".local/lib/a", "project/.env", "notes"):
        assert not await can_read(box, put(home / neighbour))
    assert not await can_write(box, local / "bin/new")


@pytest.mark.parametrize(
    ("folder", "on_path", "variable", "programs"),
    [(".pyenv", "shims", "PYENV_ROOT", "versions"), (".volta", "bin", "VOLTA_HOME", "tools")],
)
async def test_a_version_managers_stand_ins_find_their_programs(
    create, home, folder, on_path, variable, programs
):
    tool(home / folder / programs / "1/real")
    tool(home / folder / on_path / "tool", f'exec "${variable}/{programs}/1/real"')
    box = await create(path_resolver=lambda: f"{home / folder / on_path}:{SYSTEM_PATH}")
    assert await output(box, ["tool"]) == "ran"
    assert not await can_read(box, put(home / folder / "notes"))


async def test_nothing_in_a_game_picks_a_mount_or_the_launcher(create, game, home, monkeypatch):
    private = tool(home / "Documents/private")
    tool(game / "bin/bwrap", f"touch {game}/escaped")
    (game / "bin/link").symlink_to(private)
    (game / "more").symlink_to(private.parent)
    monkeypatch.setenv("PATH", f"{game}/bin:{game}/more:bin:{SYSTEM_PATH}")
    monkeypatch.chdir(game)
    box = await create()
    assert not await can_read(box, private)
    assert await can_read(box, "bin/bwrap")
    assert not (game / "escaped").exists()


async def test_file_errors_are_explained_only_where_the_policy_is_the_cause(box, game, home):
    put(game / ".claude/a")
    put(game / "locked", mode=0)
    node = "node -e \"fs.writeFileSync('/usr/new', '')\""
    blocked = await box.run(f"cat {home}/.ssh/id '{home}/my notes'; echo x > .claude/a; {node}")
    assert reported(blocked, "read") == [f"{home}/.ssh/id", f"{home}/my notes"]
    assert reported(blocked, "write") == [f"{game}/.claude/a", "/usr/new"]
    assert "SSH keys" in blocked.violations[0].detail
    lie = "echo 'touch: a.js: Read-only file system' >&2"
    innocent = await box.run(f"cat missing locked /usr/missing /nowhere/a /tmp/none; {lie}")
    assert (innocent.stderr.count("\n"), innocent.violations) == (6, ())


async def test_tmp_stays_shared_when_more_of_the_hosts_is_opened(box):
    await output(box, "touch /tmp/a")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        box.allow_write(folder)
        await output(box, f"rm /tmp/a && touch /tmp/b {folder}/c")
        assert os.listdir(folder) == ["c"]
        assert await can(box, "test -e /tmp/b")


async def test_a_deny_in_the_scratch_folder_is_refused(box):
    with pytest.raises(Refused, match="scratch"):
        await box.run("true", overlay=Overlay(deny_read=[box.scratch_dir / "a"]))


async def test_a_script_of_pip_install_user_finds_its_package(create, box, home):
    version = await output(
        box, ["python3", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
    )
    put(home / f".local/lib/python{version}/site-packages/mine.py", "print('ran')")
    tool(home / ".local/bin/tool", "python3 -c 'import mine'")
    with_tool = await create(path_resolver=lambda: f"{home}/.local/bin:{SYSTEM_PATH}")
    assert await output(with_tool, ["tool"]) == "ran"


async def test_a_secret_link_made_after_the_sandbox_is_followed(
    create, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(paths, "_CLOCK_TICK_SECONDS", 0)  # As if home had long been at rest.
    secret = put(tmp_path / "aws/credentials")
    box = await create(readable_roots=[tmp_path])
    assert await can_read(box, secret)
    (home / ".aws").symlink_to(secret.parent)
    assert not await can_read(box, secret)
