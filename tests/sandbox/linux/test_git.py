import os

import pytest

from studio.sandbox import Overlay
from tests.sandbox.linux.probes import can, can_read, can_write, on_host, output, reported
from tests.support.machine import put

GIT = Overlay(git_writable=True)
COMMIT = "date +%N > a && git add -A && git commit -qm change"
START = (
    "git init -q; git -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m first"
)


@pytest.fixture
def repository(game):
    on_host(game, START)
    return game


async def test_history_is_read_only_until_it_is_opened(box, repository):
    assert await output(box, "git status --porcelain; git log --format=%s") == "first"
    assert not await can(box, COMMIT)
    assert await can(box, f"{COMMIT} && git branch b && git gc -q", git_writable=True)
    assert on_host(repository, "git ls-files; git log -1 --format=%an") == "a\nGame creator"
    assert not await can(box, COMMIT, git_writable=True, deny_write=[repository / ".git"])


async def test_git_gets_the_creators_name_and_nothing_else_of_their_config(
    create, home, repository
):
    config = (
        '\ufeff[user]\r\n name = "Zoé Q" ; me\r\n\temail=z@example.test\r\n[alias]\r\nx = !id\r\n'
    )
    put(home / ".gitconfig", config)
    box = await create()
    assert (
        await output(box, "git config --global -l") == "user.name=Zoé Q\nuser.email=z@example.test"
    )
    assert not await can(box, "git config --global core.pager x")


async def test_hooks_and_config_hold_even_when_it_is_opened(box, repository):
    for path in (".git/hooks/pre-commit", ".git/config"):
        assert not await can_write(box, path, git_writable=True)
    for script in ("git config core.pager x", "mv .git old", "mv .git/hooks .git/old"):
        assert not await can(box, script, git_writable=True)
    on_host(repository, "rm -r .git/hooks")
    assert not await can_write(box, ".git/hooks/pre-commit", git_writable=True)
    assert await can_write(box, ".git/description", git_writable=True)


async def test_files_that_redirect_git_are_quarantined(box, repository):
    script = (
        "cd .git; echo ../evil > commondir; printf '[core]\\npager = x\\n' > config.worktree;"
        "mkdir -p modules/a/b/hooks; touch modules/a/b/HEAD modules/a/b/hooks/post-checkout"
    )
    result = await box.run(script, overlay=GIT)
    names = ["commondir", "config.worktree", "modules/a/b/hooks/post-checkout"]
    assert sorted(reported(result, "quarantine")) == [f"{repository}/.git/{n}" for n in names]
    assert on_host(repository, "git log --format=%s") == "first"


@pytest.mark.parametrize("opened", [False, True])
async def test_where_the_config_keeps_hooks_or_more_config_is_protected(box, repository, opened):
    put(repository / ".husky/_/pre-commit")
    on_host(repository, "git config core.hooksPath .husky/_; git config include.path ../shared.cfg")
    for path in (".husky/_/pre-commit", ".husky/pre-commit", "shared.cfg"):
        assert not await can_write(box, path, git_writable=opened)
    assert await can(box, "git status && touch other.cfg", git_writable=opened)
    assert not (repository / "shared.cfg").exists()


async def test_a_repository_that_a_run_creates_is_kept_without_what_runs_programs(box, game):
    harmless = await box.run(f"git init -q && git remote add o https://example.test/a && {COMMIT}")
    assert (harmless.exit_code, harmless.violations) == (0, ())
    on_host(game, "rm -rf .git")
    script = (
        f"git init -q && {COMMIT} && git config user.name Me"
        " && git config core.fsmonitor 'touch ran'"
        " && git remote add o 'ext::touch ran' && echo 'touch ran' > .git/hooks/pre-commit"
        " && chmod 300 .git/hooks"
    )
    result = await box.run(script)
    taken = sorted(reported(result, "quarantine"))
    assert taken == [f"{game}/.git/config", f"{game}/.git/hooks/pre-commit"]
    assert on_host(game, "git status -s; git log --format=%s; git config user.name") == "change\nMe"
    assert "ran" not in (game / ".git/config").read_text()
    assert not (game / "ran").exists()


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("git init -q --separate-git-dir=evil", ".git"),
        ("mkdir evil; ln -s evil .git", ".git"),
        ("git init -q --bare .", "HEAD"),
    ],
)
async def test_other_ways_to_make_the_game_a_repository_are_quarantined(box, game, script, name):
    assert reported(await box.run(script), "quarantine") == [f"{game}/{name}"]
    assert not await can(box, "git rev-parse --git-dir")


async def test_a_game_that_is_a_worktree_works(create, repository, tmp_path):
    main_file, tree = put(repository / "private"), tmp_path / "tree"
    on_host(repository, f"git worktree add -q {tree}")
    box = await create(writable_roots=[tree])
    assert await output(box, "git status -s; git log --format=%s") == "first"
    assert not await can(box, COMMIT)
    assert await can(box, COMMIT, git_writable=True)
    assert not await can_read(box, main_file)
    git = repository / ".git"
    for path in (".git", git / "config", git / "hooks/a", git / "worktrees/tree/commondir"):
        assert not await can_write(box, path, git_writable=True)
    assert on_host(repository, "git log -1 --format=%s tree") == "change"


async def test_a_run_can_add_a_worktree(box, repository):
    result = await box.run("git worktree add -q side", overlay=GIT)
    assert (result.exit_code, result.violations) == (0, ())
    assert on_host(repository / "side", "git log --format=%s") == "first"


async def test_a_git_file_cannot_open_a_repository_that_does_not_know_the_game(box, game, tmp_path):
    (tmp_path / "theirs").mkdir()
    on_host(tmp_path / "theirs", f"{START}; git worktree add -q ../tree")
    for target in ("theirs/.git", "theirs/.git/worktrees/tree"):
        put(game / ".git", f"gitdir: {tmp_path / target}\n")
        assert not await can_read(box, tmp_path / "theirs/.git/config", git_writable=True)
        assert await can_read(box, ".git")


async def test_housekeeping_spares_a_worktree_that_is_out_of_sight(box, repository, tmp_path):
    on_host(repository, f"git worktree add -q {tmp_path}/tree")
    await box.run("git worktree prune", overlay=GIT)
    assert not await can(box, "rm .git/worktrees/tree/HEAD", git_writable=True)
    assert await can(box, COMMIT, git_writable=True)
    assert on_host(tmp_path / "tree", "git log --format=%s") == "first"


@pytest.mark.parametrize("opened", [False, True])
async def test_what_a_hook_links_to_is_protected(box, repository, opened):
    put(repository / "scripts/check")
    (repository / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    assert not await can_write(box, "scripts/check", git_writable=opened)
    assert await can_write(box, "scripts/other", git_writable=opened)


async def test_the_placeholder_does_not_trip_git(box, repository):
    assert await can(box, "touch a && git stash -qu && touch b && git clean -fd", git_writable=True)
    assert os.listdir(repository) == [".git"]
