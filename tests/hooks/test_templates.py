from pathlib import Path

import pytest

from studio.base.errors import StudioError
from studio.cli.arguments import TEMPLATE_KINDS, parse_arguments
from studio.cli.dispatch import run_command
from studio.guard.access_prompt import Refusal
from studio.guard.profiles import load_profile
from studio.hooks import Hooks, editing
from studio.hooks.handlers import Handlers
from studio.hooks.index import HANDLER_KINDS, HOOK_KINDS, index_path, scripts_of
from tests.support.machine import put


def template(*words):
    return run_command(parse_arguments(["template", *words]))


async def test_every_template_works_as_it_is_written(bench):
    for kind in (*HOOK_KINDS, *HANDLER_KINDS):
        assert kind in TEMPLATE_KINDS
        assert template(kind) == 0
    notices, workspace = [], bench.studio.workspace(bench.game)
    hooks = Hooks(
        workspace.access,
        workspace.sandboxes.main,
        lambda: load_profile("default"),
        "s",
        "t",
        notices.append,
    )
    await hooks.turn_started("x")
    await hooks.tool_started("write_file", '{"path": "a.js"}')
    with pytest.raises(Refusal, match="writes the credits"):
        await hooks.tool_started("write_file", '{"path": "CREDITS.md"}')
    await hooks.tool_finished("write_file", "{}", "error", "No.")
    await hooks.turn_finished("completed", "Done.")
    handlers = Handlers(workspace.access, workspace.sandboxes.main, "player:1", notices.append)
    route = await handlers.route("Write to me@example.com")
    assert (route.text, route.profile) == ("Write to [email]", "read-only")
    assert await handlers.shape(route, "s", "t", "Noted.") == "Noted.\n\nThank you for playing!"
    assert notices == []


def test_the_command_prints_where_and_never_overwrites(capsys):
    assert template("Tool_Start", "--profile", "CAREFUL", "mine") == 0
    path = Path(capsys.readouterr().out.strip())
    assert path == index_path("careful").with_name("mine.py")
    path.write_text("edited")
    assert template("inbound", "MINE.py", "--profile", "careful") == 1
    assert "there already" in capsys.readouterr().err
    assert (path.read_text(), len(scripts_of("careful"))) == ("edited", 1)


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["start"], "The kinds are: turn-start"),
        (["inbound", "../a"], "cannot hold '/'"),
        (["inbound", "a.js"], "in Python"),
        (["inbound", ""], "1 to 50"),
        (["inbound", "\udcff"], "cannot be printed"),
        (["inbound", "--profile", "nobody"], "no profile"),
    ],
)
def test_a_bad_request_for_a_template_is_explained_and_writes_nothing(capsys, words, why):
    assert template(*words) == 1
    assert why in capsys.readouterr().err
    assert not index_path(None).parent.exists()


@pytest.mark.parametrize("text", ["[[scripts]\n", "scripts = []\n"])
def test_a_list_that_cannot_be_added_to_is_left_as_it_is(text):
    index = put(index_path(None), text)
    with pytest.raises(StudioError, match=r"hooks\.toml"):
        editing.create("inbound", None, None)
    assert (index.read_text(), list(index.parent.iterdir())) == (text, [index])
