import codecs
import os

import pytest

from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.guard.profiles import editing, load_profile
from studio.skills import front_matter
from studio.skills.attachments import read_attachments
from studio.skills.commands import expand, slash_commands
from studio.skills.documents import find
from studio.skills.locations import places
from studio.skills.memory import MAX_CHARACTERS, read_memory, revised, write_memory
from studio.skills.skills import SkillDraft, list_skills, load_skill, save_skill
from tests.support.guarding import make_profile
from tests.support.machine import CANARY, put

SAVINGS = {
    "clean": lambda text: text.encode(),
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


def skill(folder, body="Steps.", head="description: About."):
    return put(folder / "SKILL.md", f"---\nname: {folder.name}\n{head}\n---\n{body}\n")


def default():
    return load_profile("default")


def refusal(code, action, *arguments, **options):
    with pytest.raises(StudioError) as caught:
        action(*arguments, **options)
    assert caught.value.code == code
    return str(caught.value)


def test_everything_that_is_shipped_loads():
    for kind in ("skills", "commands"):
        assert find(kind, places(kind, default()))[1] == []
    names = {each.name for each in slash_commands(default())}
    assert names >= {"game-feel", "sound-in-code", "touch-controls", "level-design", "fix"}


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_a_skill_and_a_command_read_the_same_however_they_were_saved(save):
    text = "---\nName: Boss-Fights\nDescription: Café\n---\n\nOne.\n$ARGUMENTS\n"
    for path in ("skills/Boss-Fights/skill.md", "commands/Go.MD"):
        put(config_file(path)).write_bytes(save(text))
    assert load_skill(default(), "boss-fights") == "One.\n$ARGUMENTS"
    assert ("boss-fights", "Café") in slash_commands(default())
    assert expand("/GO on", default()) == "One.\non"


@pytest.mark.parametrize(
    "spelling",
    [
        "It's: good # A comment.",
        "'It''s: good'",
        '"It\\u0027s:\n  good"',
        ">-\n  It's:\n\n  good",
        "|\n  It's: good",
        "\n  It's:\n  good",
    ],
)
def test_front_matter_reads_each_way_to_spell_a_text(spelling):
    text = f"---\ndescription: {spelling}\nmetadata:\n  description: no\ntags:\n- a\n---\nB\n---\nC"
    fields, body = front_matter.parse(text)
    assert (fields["description"], body) == ("It's: good", "B\n---\nC")


@pytest.mark.parametrize(
    ("spelling", "meant"),
    [
        ("[WIP] [two] *stars* & more", "[WIP] [two] *stars* & more"),
        ('"Boss" fights', '"Boss" fights'),
        ("> than before", "> than before"),
        ("yes", "yes"),
        ('"In C:\\games" # Mine.', "In C:\\games"),
        ('"\\ud83e\\udd8a caf\\u00e9"', "🦊 café"),
        ('"C:\\assets\\exports"', "C:\\assets\\exports"),
        ('"C:\\new\\Levels"', "C:\\new\\Levels"),
        ('"\\UFFFFFFFF"', "\\UFFFFFFFF"),
        ('"a\x9d \\"b\\""', 'a\x9d "b"'),
        ("|2\n\tTabs\n    and spaces", "Tabs and spaces"),
    ],
)
def test_front_matter_is_read_as_it_was_meant_even_if_it_is_not_valid_yaml(spelling, meant):
    assert front_matter.parse(f"---\ndescription: {spelling}\n---\nB")[0] == {"description": meant}


def test_front_matter_expands_no_alias():
    levels = [f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]" for n in range(99)]
    text = "\n".join(["---", "k0: &k0 x", *levels, "description: *k99", "---", "B"])
    assert front_matter.parse(text) == ({"description": "*k99"}, "B")


def test_the_nearest_source_wins_and_a_profile_chooses_its_sources(home):
    skill(config_file("skills/game-feel"), "Shared.")
    skill(config_file("profiles/mine/skills/game-feel"), "Own.")
    skill(home / "more/game-feel", "Further.")
    for sources, body in {
        "'profile', '~/more', 'shared'": "Own.",
        "'~/more', 'Shared'": "Further.",
        "'shared', 'shipped'": "Shared.",
    }.items():
        assert load_skill(load_profile(make_profile(f"skills = [{sources}]")), "game-feel") == body
    assert slash_commands(load_profile(make_profile("skills = []\ncommands = []"))) == []
    assert "line 2" in refusal("bad_profile", load_profile, make_profile("\nskills = ['shard']"))


def test_a_copy_of_a_profile_has_its_skills():
    save_skill(SkillDraft("a", "About.", "Steps."), profile="careful")
    assert load_skill(load_profile(editing.copy_profile("careful", "other")), "a") == "Steps."
    refusal("no_skill", load_skill, default(), "a")


def test_a_bad_skill_is_named_and_the_rest_load():
    shared = config_file("skills")
    skill(shared / "good")
    skill(shared / "bare", head="")
    skill(shared / "odd", head="no colon")
    put(shared / "open/SKILL.md", "---\nname: open\n")
    put(shared / "other/SKILL.md", "---\nname: else\ndescription: x\n---\nx")
    skill(shared / "huge", "x" * 200_000)
    (shared / "pipe").mkdir()
    os.mkfifo(shared / "pipe/SKILL.md")
    assert [each.name for each in list_skills(default()) if each.source == "shared"] == ["good"]
    whys = {"bare": "description", "odd": "line 3", "open": "closing", "other": "else"}
    for name, why in (whys | {"huge": "128 KiB", "pipe": "ordinary"}).items():
        assert why in refusal("bad_skill", load_skill, default(), name)
        assert f"{name}/SKILL.md" in refusal("bad_command", expand, f"/{name}", default())


def test_further_files_come_only_from_inside_the_skill(home):
    folder = skill(config_file("skills/a")).parent
    put(folder / "references/more.md", "More.")
    (folder / "link.md").symlink_to(put(home / "private"))
    put(folder.parent / "beside.md")
    assert "references/more.md" in load_skill(default(), "a")
    assert load_skill(default(), "a", "./references/more.md") == "More."
    for file in ("link.md", "../beside.md", str(home / "private"), "references", "a\0"):
        assert CANARY not in refusal("bad_skill", load_skill, default(), "a", file)


def test_no_link_is_followed_to_what_a_profile_names(home):
    skill(home / "game/skills/plain")
    (home / "game/skills/linked").symlink_to(skill(home / "private/linked").parent)
    notes = put(home / "game/notes.md", "Plain.")
    text = "skills = ['~/game/skills']\nattachments = ['~/game/notes.md']"
    profile = load_profile(make_profile(text))
    assert [each.name for each in list_skills(profile)] == ["plain"]
    assert read_attachments(profile) == [("notes.md", "Plain.")]
    notes.unlink()
    notes.symlink_to(put(home / "secret"))
    assert "link" in refusal("bad_attachment", read_attachments, profile)


def test_a_command_takes_its_arguments_as_plain_text():
    put(config_file("commands/twice.md"), "$ARGUMENTS and $ARGUMENTS")
    put(config_file("commands/plain.md"), "Do it.")
    assert expand(" /twice \\1\n$ARGUMENTS", default()) == "\\1\n$ARGUMENTS and \\1\n$ARGUMENTS"
    assert expand("/plain now", default()) == "Do it.\n\nnow"
    assert expand("/game-feel the jump", default()).endswith('"floatier".\n\nthe jump')
    refusal("too_long", expand, "/twice " + "x" * 300_000, default())


@pytest.mark.parametrize("text", ["fix", "/home/x", "/fix/a.js", "/fix.js", "/", "/tmp is full"])
def test_other_text_is_no_command(text):
    assert expand(text, default()) == ""


@pytest.mark.parametrize(("typed", "meant"), [("/polsh it", "/polish"), ("/fxi", "/fix")])
def test_a_mistyped_command_is_not_sent(typed, meant):
    assert meant in refusal("no_command", expand, typed, default())


def test_a_skill_is_overwritten_only_when_told_and_keeps_what_was_written_by_hand():
    path = skill(config_file("skills/Boss-Fights"), head="# Mine.\nlicense: MIT\ndescription: Old.")
    draft = SkillDraft("Boss fights", 'Say: "hi"\n--- #1', "New.")
    refusal("skill_exists", save_skill, draft)
    assert "Old." in path.read_text()
    save_skill(draft, overwrite=True)
    assert "# Mine.\nlicense: MIT\n" in path.read_text()
    assert ("boss-fights", 'Say: "hi" --- #1') in slash_commands(default())
    for name in ("../x", "", "con", "x" * 65):
        refusal("bad_skill", save_skill, draft._replace(name=name))
    assert os.listdir(config_file("skills")) == ["Boss-Fights"]


def test_notes_are_kept_for_each_game_and_a_refused_write_loses_nothing():
    write_memory("a", "One.\r\nTwo.\n", replacing="")
    assert (read_memory("a"), read_memory("b")) == ("One.\nTwo.", "")
    refusal("memory_changed", write_memory, "a", "Mine.", replacing="One.")
    refusal("too_long", write_memory, "a", "x" * (MAX_CHARACTERS + 1))
    refusal("no_game", write_memory, "../a", "x")
    assert read_memory("a") == "One.\nTwo."


def test_a_note_is_changed_only_where_it_is_plain_which_one():
    notes = "Red fox\nRed fox jumps"
    assert revised(notes, "", "Red fox") == notes
    assert revised(notes, "Red fox", "") == "Red fox jumps"
    assert revised(notes, "jumps", "It\nflies") == "Red fox\nIt flies"
    assert "in 2" in refusal("error", revised, notes, "Red", "")
