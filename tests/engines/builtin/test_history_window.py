from hypothesis import given, settings
from hypothesis import strategies as st

from studio.engines.builtin.history_window import choose_window

entries = st.fixed_dictionaries(
    {"kind": st.sampled_from(["user", "note", "reply", "step"]), "tokens": st.integers(1, 50)}
)
USER = {"kind": "user", "tokens": 10}
STEP = {"kind": "step", "tokens": 30}


def sent(history, window):
    conversation = [
        e for e in history[window["start"] : window["detail"]] if e["kind"] in ("user", "reply")
    ]
    return conversation + history[window["detail"] :]


@settings(max_examples=300)
@given(st.lists(entries, max_size=60), st.integers(0, 600))
def test_a_window_is_valid_and_fits_unless_only_what_must_stay_is_left(rest, budget):
    history = [USER, *rest]
    window = choose_window(history, budget)
    last_user = max(i for i, entry in enumerate(history) if entry["kind"] == "user")
    assert 0 <= window["start"] <= window["detail"] < len(history)
    assert history[window["start"]]["kind"] == "user"
    fits = sum(entry["tokens"] for entry in sent(history, window)) <= budget
    assert fits or window == {"start": last_user, "detail": len(history) - 1}


def test_a_conversation_that_fits_is_sent_whole():
    assert choose_window([USER, STEP, STEP], 70) == {"start": 0, "detail": 0}


def test_old_steps_go_before_old_talk_and_the_cut_then_stays_put():
    history = [USER, *[STEP] * 10]
    window = choose_window(history, 300)
    assert window == {"start": 0, "detail": 6}
    assert choose_window([*history, STEP, USER, STEP], 300) == window
