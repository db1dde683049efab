import pytest

from studio.models.interface import Retrying, TextArrived
from studio.models.thinking_tags import ThinkingFilter
from tests.models.rig import only
from tests.support.servers.model_server import Say

CODE = "```js\nx += 60;\n```"
SPEAKS_OF_TAGS = [
    "Models write <think> and </think> around it.",
    "It ends at `</think>`.\nThen <b>this</b>.",
    "Like so:\n```\n<think>\nhm\n</think>\n```\n",
    "<b>Bold</b>\n\n[THE END]\n  <th",
]


def filtered(text, size, *, was_cut_off=False, **options):
    tags = ThinkingFilter(**options)
    for start in range(0, len(text), size):
        tags.feed(text[start : start + size])
    tags.finish(was_cut_off=was_cut_off)
    return tags.text


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        (f"<think>\nHm.\n{CODE}\n</think>\n\nIt is 60.", "It is 60."),
        ("\n<thinking>Hm.</thinking>It is 60.", "It is 60."),
        ("[THINK]Hm.[/THINK]It is 60.", "It is 60."),
        ("<|channel>thought\nHm.<channel|>It is 60.", "It is 60."),
        ("<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>60.", "60."),
        ("One.\n<think>Hm.</think>Two.", "One.\nTwo."),
        ("<think>Hm, and on and on", ""),
        (f"Hm.\n{CODE}\n</think>\n\nIt is 60.", "It is 60."),
        ("Hm.</think>It is 60.\nBye.", "It is 60.\nBye."),
        *((text, text) for text in SPEAKS_OF_TAGS),
    ],
)
def test_only_the_reply_is_left_however_the_text_is_split(text, reply):
    assert {filtered(text, size) for size in (1, 2, 5, 1000)} == {reply}


def test_text_that_is_presumed_to_be_thinking_is_the_reply_if_it_ends_with_no_tag():
    text = "A reply that is longer than any of the tags."
    assert filtered(text, 3, starts_open=True) == text
    assert filtered(text, 3, starts_open=True, was_cut_off=True) == ""


def streamed(rig):
    return "".join(each.text for each in rig.progress if isinstance(each, TextArrived))


async def test_thinking_in_tags_is_neither_streamed_nor_stored(rig):
    rig.server.steps = [Say(f"<think>\nA private musing.\n{CODE}\n</think>\nIt is 60.")]
    assert (await rig.ask()).message.text == streamed(rig) == "It is 60."


@only("chat")
async def test_thinking_with_no_opening_tag_is_withdrawn_and_from_then_on_held_back(rig):
    rig.server.steps = ["A private musing.\n</think>\n\nIt is 60."] * 2
    assert (await rig.ask()).message.text == "It is 60."
    assert rig.retries == [Retrying("", 0)]
    rig.progress.clear()
    assert (await rig.ask()).message.text == streamed(rig) == "It is 60."
