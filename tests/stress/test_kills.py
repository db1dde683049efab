"""The real `studio` command, killed at random points of its work. STRESS_SEED repeats a run."""

import collections
import itertools
import os
import random
import signal
import tempfile

import pytest

from studio.base.records import events
from studio.base.records.conversation import ToolRequest
from studio.core import Studio
from studio.games.checkpoints.exclusions import DRAFT_PREFIX
from studio.sandbox.host.recovery import quarantined
from tests.games.checkpoints.games import picture, remove
from tests.stress import aftermath
from tests.stress.victims import Point, victims
from tests.support.machine import SYSTEM_PATH, mark, put
from tests.support.servers.model_server import Fail, ModelServer, Say
from tests.support.turns import choice_for, edit, read, run, write

KINDS = ("turn", "checkpoint", "rewind", "export")
PAGE = """<!doctype html><body style="background: linear-gradient(red, blue)"><h1>{}</h1>
<script>onkeydown = onpointerdown = () => document.body.append("A move, and one more. ")</script>"""
EARLIER_ZIP = b"an earlier export"
TURN = (
    Say("First the level, then its words.", [write("levels/two.txt", "two"), read("story.txt")]),
    edit("story.txt", "Once", "Twice"),
    run("setsid sleep 600 >/dev/null 2>&1 & touch .mcp.json; sleep 0.1"),
    Say("The second level is in, and the story is new.", pace=0.02),
)


class World:
    """One game, chat and home, which go through all the kills. Between two, the game is `new`."""

    def __init__(self, home, folder, server, run_studio):
        self.home, self.server, self.run_studio = home / "studio", server, run_studio
        self.game, self.copy, self.temporary = home / "game", folder / "copy", folder / "temporary"
        self.zip = folder / "exports/game.zip"

    async def begin(self):
        self.old = self._lay_out("old", range(6))
        async with Studio(services=()) as studio:
            chat = studio.chat_for(studio.open_game(self.game))
            await chat.send("Hello", model=choice_for(self.server))
            self.checkpoints = chat.checkpoints
        self.old_id = self.checkpoints.history()[-1].id
        self.new = self._lay_out("new", range(3, 9))
        self.new_id = self.checkpoints.save("New", "manual").id
        put(self.game / "levels/two.txt", "two")
        put(self.game / "story.txt", "Twice upon a time, new")
        self.after_turn = picture(self.game)
        self.checkpoints.rewind(self.new_id)

    def _lay_out(self, word, numbers):
        for path in self.game.glob("*"):
            remove(path)
        put(self.game / "index.html", PAGE.format(word))
        put(self.game / "story.txt", f"Once upon a time, {word}")
        for number in numbers:
            put(self.game / f"art-{number // 2}/{number}.txt", f"{word} {number} " * 9000)
        return picture(self.game)

    def words_for(self, kind):
        """Prepare for a command of that kind, and return its arguments."""
        self.known = [each.id for each in self.checkpoints.history()]
        self.server.steps[:] = TURN
        put(self.zip, EARLIER_ZIP)
        if kind == "checkpoint":
            for number in range(4):
                put(self.game / f"sounds/{number}.wav", os.urandom(200_000))
        self.before = picture(self.game)
        model = ["--provider", "openai", "--base-url", f"{self.server.url}/v1", "--model", "m"]
        return {
            "turn": ["make", self.game, "A second level", *model, "--json"],
            "checkpoint": ["checkpoint", self.game],
            "rewind": ["rewind", self.game, self.old_id, "--chat"],
            "export": ["export", self.game, self.zip, "--checkpoint", self.new_id, "--pictures"],
        }[kind] + ["--anyway"] * (kind == "export")

    async def faults(self, kind, outcome):
        """Start the studio again, check what it holds and take a turn; list what is wrong."""
        found = [f"still runs: {each}" for each in outcome.survivors]
        files = {path for path, what in self.new.items() if what[0] == "file"}
        found += aftermath.torn_zip(self.zip, EARLIER_ZIP, files)
        async with Studio(services=()) as studio:
            found += self._faults_on_disk(kind)
            chat = studio.chat_for(studio.open_game(self.game))
            stored = studio.store.events(chat.id)
            found += aftermath.open_ends(stored)
            found += aftermath.lost_events(outcome.output * (kind == "turn"), stored)
            is_rewound = isinstance(stored[-1], events.Rewound) and bool(stored[-1].chat_from)
            if is_rewound != (picture(self.game) == self.old):
                found.append("the chat and the game disagree about the rewind")
            states = (self.before, self.after_turn) if kind == "turn" else (self.before,)
            found += aftermath.unsound_checkpoints(self.checkpoints, self.known, self.copy, *states)
            found += aftermath.strays_of_the_studio(self.home)
            found += [f"not kept: {e}" for e in quarantined() if not os.path.lexists(e.kept_at)]
            unreported = set().union(*aftermath.unreported_quarantines(self.home).values())
            await chat.rewind(self.new_id)  # Also spares the next turn a play-test.
            found += aftermath.mixed_state(picture(self.game), self.new)
            self.server.steps.clear()
            ending = await chat.send("Go on", model=choice_for(self.server))
            notices = (each for each in chat.history(turns=1) if isinstance(each, events.Notice))
            found += [
                f"never reported: {each}"
                for each in unreported - {e.quarantine_id for e in notices}
            ]
        found += aftermath.unthinned(self.home)
        if ending.status != "completed" or self.server.rejected:
            found.append(f"the next turn failed: {ending.error} {self.server.rejected}")
        return found

    def _faults_on_disk(self, kind):
        now = picture(self.game)
        if kind == "turn":  # Its tools are not undone, but each file is whole.
            found = aftermath.torn_files(now, self.before, self.after_turn)
        else:
            found = aftermath.mixed_state(now, self.before, *[self.old] * (kind == "rewind"))
        found += aftermath.strays_in(self.zip.parent, r"game(\.zip|-(cover|screenshot-\d)\.png)")
        return found + aftermath.strays_in(self.temporary)


@pytest.fixture(scope="module")
def run_studio(tmp_path_factory):
    with victims(tmp_path_factory.mktemp("victims")) as started:
        yield started


@pytest.fixture
async def world(home, tmp_path, monkeypatch, run_studio):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with ModelServer() as server:
        made = World(home, tmp_path, server, run_studio)
        await made.begin()
        yield made


def points(steps, chance):
    """Yield kill points: two in three at the start of a step, and the third at any moment."""
    counts = collections.Counter(name for name, _, _ in steps[:-1])
    gaps = [later[2] - step[2] for step, later in itertools.pairwise(steps)]
    for number, name in enumerate(itertools.cycle(chance.sample(sorted(counts), len(counts)))):
        yield Point(name, chance.randrange(counts[name]))
        if number % 2:
            (index,) = chance.choices(range(len(gaps)), gaps)
            yield Point(*steps[index][:2], chance.uniform(0, gaps[index]))


@pytest.mark.timeout(3600)
async def test_nothing_is_lost_or_left_wherever_the_studio_is_killed(world, full, capsys):
    seed = int(os.environ.get("STRESS_SEED", random.randrange(10**6) if full else 1))
    with capsys.disabled():
        print(f"STRESS_SEED={seed} ", end="")
    for kind in KINDS:
        whole = world.run_studio(world.words_for(kind))
        assert whole.status == 0, whole.errors
        if kind == "turn":
            assert picture(world.game) == world.after_turn
            assert '"type":"playtest"' in whole.output
            assert len(quarantined()) == 1
        assert await world.faults(kind, whole) == [], kind
        wanted, kills = 50 if full else 2, 0
        # A run may end before its point, if it goes quicker than the first did.
        for point in itertools.islice(points(whole.steps, random.Random(seed)), wanted * 3):
            outcome = world.run_studio(world.words_for(kind), point)
            assert outcome.status in (0, -signal.SIGKILL), outcome.errors
            assert await world.faults(kind, outcome) == [], (seed, kind, point)
            if (kills := kills + outcome.killed) == wanted:
                break
        assert kills == wanted


async def test_a_file_tool_that_dies_as_it_writes_leaves_nothing(world):
    """Kill on sight of the draft: the steps are in the sandbox, and too short for chance."""
    story = "Once upon a time" + ", and then" * 700_000
    for _ in range(20):
        put(world.game / "story.txt", story)
        words = world.words_for("turn")
        world.server.steps[:] = [read("story.txt"), edit("story.txt", "Once", "Twice")]
        outcome = world.run_studio(words, on_sight=f"{world.game}/{DRAFT_PREFIX}*")
        was_cut_off = any(world.game.glob(f"{DRAFT_PREFIX}*"))
        world.after_turn = world.before | {
            "story.txt": (*world.before["story.txt"][:2], story.replace("Once", "Twice").encode())
        }
        assert await world.faults("turn", outcome) == []
        if was_cut_off:
            return
    pytest.fail("No kill came while the file was being written.")


async def test_each_check_can_fail(world):
    words, seconds = world.words_for("checkpoint"), mark()
    outcome = world.run_studio(words, patience=0, orphan=["/bin/sleep", seconds])
    sound = (world.game / "sounds/0.wav").read_bytes()
    objects = world.home.glob("data/checkpoints/*/objects/*/*")
    put(max(objects, key=lambda path: path.stat().st_size), sound[:99], 0o600)
    world.known.append("0badc0de")
    for folder in (world.game, world.zip.parent, world.temporary, world.home / "data"):
        put(folder / ".stray")
    put(world.zip, b"PK")
    world.server.intercept = lambda _: Fail(400)
    async with Studio(services=()) as studio:
        chat = studio.chat_for(studio.open_game(world.game))
        call = ToolRequest("unanswered", "list_files", "{}")
        for event in (
            events.TurnStarted(choice_for(world.server)),
            events.AssistantMessage("", (call,)),
            *[events.TurnFinished("completed")] * 2,
            events.Rewound(world.old_id, world.new_id, chat_from=10**6),
        ):
            studio.store.append(chat.id, "made-up", event)
    found = await world.faults("turn", outcome._replace(output='{"seq": 1}\n{"se'))
    found += aftermath.mixed_state(world.old | world.new, world.old, world.new)
    put(next(world.home.glob("data/checkpoints/*")) / "pending/0")
    found += aftermath.unthinned(world.home)
    expected = [
        "left after a checkpoint",
        f"still runs: /bin/sleep {seconds}",
        "the zip is neither",
        "torn or stray in the game: .stray",
        "stray in exports: .stray",
        "stray in temporary: .stray",
        "turns with no single end",
        "calls with no single result",
        "lost: {'seq': 1}",
        "the chat and the game disagree",
        "checkpoint 0badc0de is gone",
        "damaged",
        "stray in the studio: data/.stray",
        "the next turn failed",
        "the game is in no whole state",
    ]
    assert [words for words in expected if not any(words in each for each in found)] == []
    assert len(found) == len(expected), found
