import asyncio
import json
import math
from pathlib import Path

import pytest

from studio.base.errors import StudioError
from studio.base.rate_limit import MAX_DISTINCT
from studio.base.records.playtest import MAX_MOVES, Move
from studio.base.text import MAX_TEXT
from studio.runtimes.playing.keys import KEYS
from studio.runtimes.web.playtest.runner import playtest
from tests.runtimes.web.playtest.games import SCENE, STEERING, Game


async def test_exactly_the_given_keys_and_clicks_arrive_as_trusted_events(play):
    game = Game(
        SCENE
        + """const heard = [];
        onkeydown = e => { e.preventDefault(); heard.push(e.isTrusted && e.code); };
        onclick = e => console.error(JSON.stringify([heard, e.isTrusted, e.clientX, e.clientY]));"""
    )
    codes = list(KEYS)
    moves = [Move(keys=codes[i : i + 6], seconds=0) for i in range(0, len(codes), 6)]
    report = await play(game, [*moves, Move(click=[0.25, 1], seconds=0)])
    assert [json.loads(each.message) for each in report.logged] == [[codes, True, 200, 599]]


async def test_only_moves_that_change_the_game_are_a_response(play):
    game = Game(SCENE + STEERING)
    wait, right = Move(seconds=0.1, picture=True), Move(keys=["ArrowRight"], seconds=0.1)
    used, unused, none = await asyncio.gather(
        play(game, [wait, right]), play(game, [Move(keys=["KeyQ"])]), play(game, [wait])
    )
    assert [each.responds_to_input for each in (used, unused, none)] == [True, False, None]
    before, after = (Path(path).read_bytes() for path in used.screenshots)
    assert before != after
    assert [Path(path).read_bytes() for path in unused.screenshots] == [before]


async def test_a_hold_lasts_its_time_on_the_games_clock_and_fps_follows_real_time(play):
    game = Game(
        SCENE
        + """let down; onkeydown = () => { down = performance.now(); };
        onkeyup = () => console.error(performance.now() - down);
        each = () => { for (const end = Date.now() + 100; Date.now() < end; ); };"""
    )
    report = await play(game, [Move(keys=["Space"], seconds=1)])
    assert float(report.logged[0].message) >= 999
    assert 0 < report.fps < 12  # No machine runs frames of 100 ms faster.


async def test_floods_are_bounded_and_leave_room_for_another_error(play):
    game = Game(
        SCENE
        + """let n = 0; each = () => { console.error(n); throw new Error(n++ + 'x'.repeat(1e5)); };
        for (let i = 0; i < 20000; i++) { console.log(i); console.error(i); }
        for (let i = 0; i < 80; i++) new Image().src = `${i}.png`;
        onkeyup = () => lastOne(); Promise.reject('half a pair \\ud800');"""
    )
    report = await play(game, [Move(keys=["Space"])])
    assert not report.frozen
    assert len(report.missing) == MAX_DISTINCT
    assert 0 < len(report.logged) <= MAX_DISTINCT
    assert max(len(each.message) for each in report.errors) <= MAX_TEXT
    assert any("lastOne" in each.message for each in report.errors)


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        ([Move(), Move(keys=["left"])], "Move 2 has the unknown key 'left'.*ArrowLeft"),
        ([Move(keys=list(KEYS)[:7])], "at most 6"),
        ([Move(click=[0.5])], r"\[x, y\]"),
        ([Move(click=[400, 300])], "from 0 to 1"),
        ([Move(click=[math.nan, 0])], "from 0 to 1"),
        ([Move(seconds=-1)], "from 0 to 10"),
        ([Move(seconds=math.nan)], "from 0 to 10"),
        ([Move(seconds=0)] * (MAX_MOVES + 1), f"at most {MAX_MOVES}"),
        ([Move(seconds=8)] * 4, "32 s.*30 s in all"),
    ],
)
async def test_bad_moves_are_refused_with_a_way_to_mend_them(sandbox, folder, home, moves, words):
    with pytest.raises(StudioError, match=words) as raised:
        await playtest(sandbox, Game().write(folder), home / "pictures", moves)
    assert raised.value.code == "bad_moves"
