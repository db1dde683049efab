import codecs
import os
import subprocess
import sys

import pytest

from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.tool_names import TOOL_NAMES
from studio.engines.tools.registry import TOOLS
from studio.guard.grants import Grant
from studio.guard.profiles import (
    Profile,
    SandboxPolicy,
    editing,
    folders,
    load_profile,
    narrowed,
    profile_environment,
    profile_names,
)
from studio.sandbox import ProcessSandbox
from studio.sandbox.environment import passed_on

CANARY = "canary-7f3a9c41d2"
BUILT_IN = ["default", "careful", "read-only", "hermetic"]
GRANT = "[[grants]]\nname = 'TOKEN'\nsource = 'keyring'\n"
FULL = """\
# Mine.
description = "Café"  # Short.
tools = ["read_file", "search"]
approvals = "on-failure"
ask_before_changes = true
prompt = '''
One.
Two.'''

[sandbox]
allowed_domains = [
    "a.example",  # Art.
    "b.example",
]
deny_read = ["~/private", "notes"]

[[grants]]
name = "TOKEN"  # For scores.
source = "keyring"

[[grants]]
name = "OTHER"
source = "environment"
"""
SAVINGS = {
    "clean": lambda text: text.encode(),
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
savings = pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)


def place(name, file="profile.toml"):
    return config_file("profiles") / name / file


def write(name, text, file="profile.toml"):
    path = place(name, file)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def refusal(action, *arguments, code="bad_profile", **options):
    with pytest.raises(StudioError) as caught:
        action(*arguments, **options)
    assert caught.value.code == code
    return str(caught.value)


def write_older(name, body):
    """As an earlier studio did, which shipped `body`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folders, "shipped_text", lambda _: body)
        folders.write_shipped(name, place(name).parent)
    return place(name)


def test_the_tool_names_are_those_of_the_tools():
    assert set(TOOL_NAMES) == set(TOOLS)


def test_the_built_ins_do_what_their_names_say():
    default, careful, read_only, hermetic = map(load_profile, BUILT_IN)
    assert default == Profile(name="default", description=default.description)
    assert careful.ask_before_changes
    assert careful.tools is None
    assert read_only.tools >= {"list_files", "search", "read_file", "playtest", "play", "ask"}
    assert not any(TOOLS[name].writes_files for name in read_only.tools)
    assert read_only.sandbox.read_only
    assert "read-only" in read_only.prompt
    assert not hermetic.sandbox.network
    assert "install_packages" not in hermetic.tools
    assert "run_command" in hermetic.tools


@savings
def test_a_profile_reads_the_same_however_it_was_saved(save, home):
    text = FULL.replace("tools", "Tools").replace("on-failure", "On-Failure")
    write("Mine", save(text.replace("search", "SEARCH")))
    assert load_profile(" mINE") == Profile(
        name="Mine",
        description="Café",
        tools=frozenset({"read_file", "search"}),
        approvals="on-failure",
        ask_before_changes=True,
        prompt="One.\nTwo.",
        sandbox=SandboxPolicy(
            allowed_domains=("a.example", "b.example"), deny_read=(f"{home}/private", "notes")
        ),
        grants=(Grant("TOKEN"), Grant("OTHER", "OTHER")),
    )


def test_a_change_to_the_file_holds_from_the_next_load():
    for spelt, tools in (("'none'", set()), ("'All'", None), ("[]", set())):
        write("mine", f"tools = {spelt}")
        assert load_profile("mine").tools == tools


def test_a_name_is_never_a_path():
    folder = write("mine", FULL).parent
    write("Zoo", FULL)
    write("../outside", FULL)
    write("no-file", "A=1", ".env")
    assert profile_names() == [*BUILT_IN, "mine", "Zoo"]
    for name in ("../outside", str(folder), "mine/", "./mine", "", ".", "no-file", "a\0"):
        assert "hermetic, mine, Zoo." in refusal(load_profile, name, code="no_profile")


def test_two_folders_that_differ_in_case_alone_are_refused():
    write("mine", FULL)
    write("MINE", FULL)
    assert "letter case" in refusal(load_profile, "mine")


@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        ("", "no settings", 1),
        ("version = 1\ntols = 'all'", "no setting `tols`", 2),
        ("version = 1\n[sandbox]\nnetwrk = false", "no setting `netwrk`", 3),
        ("version = 1\nprompt = 'open", "Expected", 2),
        ("version = 1\napprovals = 'always'", "no choice 'always'", 2),
        ("# tools = 'x'\ntools = 'search'", "or a list", 2),
        ("tools = [\n'search',\n'Serch']", "no tool 'serch'", 3),
        (f"prompt = '{'a' * 20_001}'", "20,000", 1),
        ("[sandbox]\nnetwork = false\nallowed_domains = ['a.example']", "no network", 3),
        (f"[sandbox]\nnetwork = false\n{GRANT}", "no network", 3),
        ("sandbox.read_only = true\nsandbox.writable = ['a']", "read-only", 2),
        ("[sandbox]\ndenied_domains = ['https://a.example/']", "the scheme", 2),
        ("[sandbox]\ndeny_read = [\n'a',\n'*.pem']", "pattern", 4),
        ("[sandbox]\ndeny_read = ['$HOME/a']", "variable", 2),
        ("[sandbox]\ndeny_read = ['~Documents']", "no known user", 2),
        ('[sandbox]\ndeny_read = ["art\\new"]', "backslash", 2),
        ("[sandbox]\ndeny_read = ['']", "empty", 2),
        (GRANT + GRANT.replace("TOKEN", "LD_PRELOAD"), "load code", 5),
        (GRANT + GRANT, "twice", 2),
        (f"{GRANT}variable = 'MINE'", "takes no variable", 4),
        (f"{GRANT}value = '{CANARY}'", "no setting `value`", 4),
        (GRANT.replace("TOKEN", CANARY), "only letters", 2),
        (GRANT.replace("keyring", "environment") + "variable = 'studio_api_key'", "model's", 4),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_named_with_its_file_and_line(text, words, line):
    path = write("mine", text)
    said = refusal(load_profile, "mine")
    assert str(path) in said
    assert words in said
    assert f"at line {line}" in said
    assert CANARY not in said


def test_hermetic_takes_no_grant_even_with_its_network_on():
    write("hermetic", "[sandbox]\nnetwork = true\n")
    assert load_profile("hermetic").sandbox.network
    write("hermetic", f"[sandbox]\nnetwork = true\n{GRANT}")
    assert "no grants (at line 3)" in refusal(load_profile, "Hermetic")


def test_what_an_edited_built_in_leaves_out_stays_as_shipped_even_in_a_copy():
    shipped = load_profile("read-only")
    write("read-only", "prompt = 'Mine.'\n[sandbox]\nnetwork = false\n")
    editing.copy_profile("read-only", "copy")
    for profile in (load_profile("read-only"), load_profile("copy")):
        assert (profile.prompt, profile.tools) == ("Mine.", shipped.tools)
        assert profile.sandbox == SandboxPolicy(network=False, read_only=True)


@savings
def test_a_file_that_nobody_edited_is_upgraded(save):
    shipped, current = load_profile("careful"), place("careful").read_text()
    path = write_older("careful", "prompt = 'Old.'\n")
    path.write_bytes(save(path.read_text()))
    assert load_profile("careful") == shipped
    assert path.read_text() == current


@pytest.mark.parametrize("edit", ["{}# Mine.\n", "# Mine.\n{}"])
def test_an_edited_file_is_left_alone(edit):
    path = write_older("careful", "prompt = 'Old.'\n")
    path.write_text(edited := edit.format(path.read_text()))
    assert profile_names() == BUILT_IN
    assert load_profile("careful").prompt == "Old."
    assert path.read_text() == edited


def test_a_newer_studios_file_is_refused_and_left_alone():
    path = write_older("careful", "version = 2\nmore = true\n")
    refusal(load_profile, "careful", code="data_too_new")
    assert "more = true" in path.read_text()


def test_a_link_that_leads_nowhere_or_a_fifo_does_not_fall_back_to_the_shipped_profile(home):
    profile_names()
    place("default").unlink()
    place("default").symlink_to(home / "unmounted")
    place("careful").unlink()
    os.mkfifo(place("careful"))
    assert "No such file" in refusal(load_profile, "default")
    assert "ordinary file" in refusal(load_profile, "careful")


def test_the_built_ins_work_where_no_config_can_be_written(home):
    (home / "studio").write_text("A file, so that not even root can make the folder.")
    assert profile_names() == BUILT_IN
    assert load_profile("careful").ask_before_changes
    assert profile_environment(load_profile("careful")) == {}
    refusal(editing.change_profile, "careful", {"prompt": "A"}, code="storage_failed")


def test_a_stale_file_that_cannot_be_replaced_gives_way_to_the_shipped_one(monkeypatch):
    def refuse(draft, target):
        raise PermissionError(13, "Permission denied")

    path = write_older("careful", "prompt = 'Old.'\n")
    monkeypatch.setattr(type(path), "replace", refuse)
    assert load_profile("careful").prompt == ""
    assert "Old." in path.read_text()


def test_two_processes_can_write_the_built_ins_at_once(tmp_path):
    code = f"""
import os
from studio.guard.profiles import load_profile
for each in range(15):
    os.environ["STUDIO_HOME"] = f"{tmp_path}/{{each}}"
    print(flush=True), input()
    assert load_profile("read-only").sandbox.read_only
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as two:
        while one.stdout.readline() and two.stdout.readline():
            one.stdin.write(b"\n")
            two.stdin.write(b"\n")
    assert (one.returncode, two.returncode) == (0, 0)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == 15
    assert len({path.read_text() for path in files}) == 1


def test_a_turn_can_narrow_a_profile():
    default = load_profile("default")
    assert narrowed(default) == narrowed(default, approvals="on-request") == default
    less = narrowed(default, tools=["Search", "playtest"], approvals="never")
    assert (less.tools, less.approvals) == ({"search", "playtest"}, "never")
    assert narrowed(less, tools=[], approvals="never").tools == frozenset()


@pytest.mark.parametrize(
    ("has", "wanted"),
    [
        ({"tools": frozenset({"search"})}, {"tools": ["search", "write_file"]}),
        ({"tools": frozenset()}, {"tools": ["search"]}),
        ({}, {"tools": ["made_up"]}),
        ({"approvals": "never"}, {"approvals": "on-request"}),
        ({"approvals": "on-failure"}, {"approvals": "on-request"}),
        ({}, {"approvals": "on-failure"}),
        ({}, {"approvals": ""}),
    ],
)
def test_a_turn_cannot_widen_a_profile(has, wanted):
    refusal(narrowed, Profile(name="mine", **has), code="cannot_widen", **wanted)


@savings
def test_an_env_file_reads_the_same_however_it_was_saved(save, monkeypatch):
    monkeypatch.setenv("HOSTS", CANARY)
    text = "# A.\n\nexport A = café # B.\nB='x # y'\nC=\"1\n2\"\nD=${HOSTS}$HOSTS\nE=\n"
    write("default", save(text), ".env")
    before = dict(os.environ)
    assert profile_environment(load_profile("default")) == {
        "A": "café",
        "B": "x # y",
        "C": "1\n2",
        "D": "${HOSTS}$HOSTS",
        "E": "",
    }
    assert profile_environment(load_profile("careful")) == {}
    assert os.environ == before


@pytest.mark.parametrize(
    "line",
    [
        *("{}", "B {}", 'B="{}', "B='a' {}", "={}", "{}=", "B=\0{}", "A={}", "B=“{}”", "TOKEN={}"),
        *("SSH_AUTH_SOCK={}", "export LD_PRELOAD={}", "DYLD_X={}", "BASH_ENV={}", "Path={}"),
        "OPENAI_API_KEY={}",
    ],
)
def test_a_bad_line_of_an_env_file_is_named_without_its_value(line):
    write("mine", GRANT)
    path = write("mine", f"A=1\n\n\n{line.format(CANARY)}\nZ=1\n", ".env")
    said = refusal(profile_environment, load_profile("mine"))
    assert str(path) in said
    assert "at line 4" in said
    assert CANARY not in said


async def test_an_env_file_can_set_nothing_that_the_sandbox_sets(tmp_path):
    write("default", "MODE=jam", ".env")
    env = profile_environment(load_profile("default"))
    async with await ProcessSandbox.create(writable_roots=[tmp_path]) as sandbox:
        lines = (await sandbox.run(["/usr/bin/env"], env=env)).stdout.splitlines()
    assert "MODE=jam" in lines
    own = {line.partition("=")[0] for line in lines} - {"MODE", "PWD", *passed_on(os.environ)}
    own = {name for name in own if not name.endswith(("_ROOT", "_HOME", "_DIR", "USERBASE"))}
    assert {"HOME", "https_proxy"} < own
    for name in own:
        write("default", f"{name}=1", ".env")
        assert "set by the sandbox" in refusal(profile_environment, load_profile("default"))


def test_a_change_touches_nothing_else_in_the_file():
    path = write("mine", FULL.replace("description", "Description"))
    sites = {"allowed_domains": ["a.example", "c.example"]}
    editing.change_profile("mine", {"description": "Tea", "sandbox": sites})
    expected = FULL.replace('description = "Café"', 'Description = "Tea"')
    assert path.read_text() == expected.replace("b.example", "c.example")
    editing.remove_grant("mine", Grant("OTHER", "OTHER"))
    assert "# For scores." in path.read_text()
    assert "OTHER" not in path.read_text()


@pytest.mark.parametrize(
    "text",
    [
        FULL,
        "version = 1",
        "grants = []\n[sandbox]\n",
        "sandbox = {network = true}\ngrants = [{name = 'A', source = 'keyring'}]",
        "sandbox.network = true\nversion = 1\nsandbox.readable = []",
        "[[Grants]]\nName = 'A'\nSource = 'Keyring'\n[Sandbox]\nNetwork = true",
    ],
)
def test_changes_land_in_a_file_of_any_shape(text):
    write("mine", text)
    prompt, before = 'A """ \\n\n\tb\x7f "', load_profile("mine").grants
    editing.add_grant("mine", Grant("NEW", "MINE"))
    changes = {"prompt": prompt, "tools": "none", "sandbox": {"deny_write": ["C:\\new"]}}
    editing.change_profile("mine", changes)
    profile = load_profile(editing.copy_profile("mine", "copy"))
    assert (profile.prompt, profile.tools) == (prompt, frozenset())
    assert profile.sandbox.deny_write == ("C:\\new",)
    assert profile.grants == (*before, Grant("NEW", "MINE"))
    for grant in profile.grants:
        editing.remove_grant("mine", grant)
    assert load_profile("mine").grants == ()


def test_a_change_of_variables_keeps_comments_and_order():
    text = "# Top.\nexport A=1 # One.\n\nB='x\ny'# Two.\nC=a#b\nD= # None.\nE=gone\nF=6"
    path = write("default", text, ".env")
    odd = 'a "b" \\n\n# $c \\'
    editing.change_variables(
        "default", {"A": "2", "B": "3", "C": "4", "D": "5", "E": None, "G": odd}
    )
    kept = "# Top.\nexport A=2 # One.\n\nB=3 # Two.\nC=4\nD=5 # None.\nF=6\nG="
    assert path.read_text().startswith(kept)
    assert profile_environment(load_profile("default"))["G"] == odd
    before = path.read_text()
    refusal(editing.change_variables, "default", {"A": "3", "H=1\nI": "1"})
    refusal(editing.add_grant, "default", Grant("A"))
    assert path.read_text() == before


def test_a_copy_takes_no_variables_and_no_name_that_is_a_path_or_taken():
    write("default", "A=1", ".env")
    write("leftover", "A=1", ".env")
    for name in ("../a", "a/b", "", ".a", "CAREFUL", "leftover", "con", "a.", "a" * 41):
        refusal(editing.copy_profile, "default", name)
    assert profile_environment(load_profile(editing.copy_profile("default", "Été 2"))) == {}
    assert profile_names() == [*BUILT_IN, "Été 2"]


def test_restoring_keeps_the_edited_file_and_deleting_follows_no_link(tmp_path):
    write("careful", "broken")
    editing.restore_profile("careful")
    assert load_profile("careful").ask_before_changes
    assert place("careful", "profile.toml.old").read_text() == "broken"
    refusal(editing.delete_profile, "Careful")
    (tmp_path / "profile.toml").write_text(FULL)
    place("linked").parent.symlink_to(tmp_path)
    editing.delete_profile("linked")
    assert profile_names() == BUILT_IN
    assert (tmp_path / "profile.toml").exists()


def test_a_settled_profile_is_read_once_and_an_edit_still_holds_at_once(monkeypatch):
    path = config_file("profiles/mine/profile.toml")
    path.parent.mkdir(parents=True)
    path.write_text("prompt = 'one'")
    assert load_profile("mine") is not load_profile("mine")
    monkeypatch.setattr("studio.guard.profiles.reading._SETTLED_SECONDS", -60)
    assert load_profile("mine") is load_profile("mine")
    path.write_text("prompt = 'another'")
    assert load_profile("mine").prompt == "another"
