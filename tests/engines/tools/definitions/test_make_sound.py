import wave

from studio.base.records import events
from studio.runtimes.detect import checkpoints_of
from studio.workspace.sounds.presets import make_wav
from tests.support.guarding import make_profile, questions, set_rules
from tests.support.machine import put
from tests.support.servers.model_server import Call, Say


def sound(path, preset="pop", **more):
    return Call("make_sound", {"path": path, "preset": preset, **more})


def wavs(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.wav"))


async def test_one_call_writes_several_sounds_and_a_rewind_brings_back_the_old_one(bench):
    put(bench.folder / "sfx/a.wav", "mine")
    other = {"path": "./sfx\\deep/b.wav", "preset": "Jump", "pitch": 3, "seconds": 0.1}
    [result] = await bench.results(sound("sfx/a.wav", variation=2, more=[other]), "Done.")
    first, second = result.text.splitlines()
    assert (first[:18], second) == ("Replaced sfx/a.wav", "Wrote sfx/deep/b.wav: 0.10 s")
    assert (bench.folder / "sfx/a.wav").read_bytes() == make_wav("pop", 2)
    with wave.open(str(bench.folder / "sfx/deep/b.wav")) as reader:
        assert reader.getnframes() == 4410
    checkpoints_of(bench.game).rewind(bench.of(events.Checkpointed)[0].id)
    assert wavs(bench.folder) == ["sfx/a.wav"]
    assert (bench.folder / "sfx/a.wav").read_text() == "mine"


async def test_a_bad_call_says_why_and_writes_none_of_its_sounds(bench, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (bench.folder / "link").symlink_to(outside)
    (bench.folder / "link.wav").symlink_to(outside / "x.wav")
    set_rules(bench.game.id, deny=[f"Write({bench.folder}/kept)"])
    wrong = [
        *(({"path": p}, "not an ordinary path") for p in ("../a.wav", f"{outside}/a.wav", ".")),
        *(({"path": p}, "not an ordinary path") for p in (".git/a.wav", "node_modules/a.wav")),
        ({"path": "a\0.wav"}, "not an ordinary path"),
        ({"path": "game.js"}, "must end in .wav"),
        ({"path": "OK.wav"}, "a path of its own"),
        ({"path": "link/a.wav"}, "is a link"),
        ({"path": "link.wav"}, "cannot be replaced"),
        ({"path": "kept/a.wav"}, "forbids changing kept/a.wav"),
        ({"preset": "moo"}, "They are: coin, "),
        ({"pitch": 440}, "-12 to 12"),
        ({"pitch": "nan"}, "-12 to 12"),
        ({"seconds": 60}, "0.03 to 3"),
    ]
    calls = [sound("ok.wav", more=[{"path": "b.wav", "preset": "pop"} | bad]) for bad, _ in wrong]
    *refused, allowed = await bench.results(Say(calls=[*calls, sound("fine.wav")]), "Done.")
    for result, (_, why) in zip(refused, wrong, strict=True):
        assert (result.status, why in result.text) == ("error", True), result.text
    assert (allowed.status, wavs(bench.folder)) == ("ok", ["fine.wav", "link.wav"])
    assert list(outside.iterdir()) == []


async def test_profiles_decide_whether_sounds_can_be_made(bench):
    frozen = make_profile("[sandbox]\nread_only = true")
    for profile, is_made in (("read-only", False), (frozen, False), ("hermetic", True)):
        bench.chat.use_profile(profile)
        await bench.results(sound("a.wav"), "Done.")
        offered = [each["function"]["name"] for each in bench.server.requests[-1]["tools"]]
        assert ("make_sound" in offered, bool(wavs(bench.folder))) == (is_made, is_made)


async def test_the_creator_is_asked_about_every_file_that_a_rule_or_the_profile_asks_about(bench):
    call = sound("a.wav", more=[{"path": "theirs/b.wav", "preset": "pop"}])
    (bench.folder / "theirs").mkdir()
    bench.answer_with("no")
    bench.chat.use_profile("careful")
    await bench.results(call, "Done.")
    assert "a.wav\ntheirs/b.wav" in questions(bench)[0].shown
    bench.chat.use_profile("default")
    set_rules(bench.game.id, ask=[f"Write({bench.folder}/theirs)"])
    await bench.results(call, "Done.")
    assert (len(questions(bench)), wavs(bench.folder)) == (1, [])
    bench.new_chat()
    bench.answer_with("once")
    await bench.results(call, "Done.")
    assert wavs(bench.folder) == ["a.wav", "theirs/b.wav"]
