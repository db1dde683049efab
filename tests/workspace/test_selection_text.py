import pytest

from studio.workspace.selection_text import Selection, without_places


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ((0, 0, 20, 20), "at the top left"),
        ((880, 0, 20, 20), "at the top right"),
        ((0, 290, 20, 20), "on the left"),
        ((0, 200, 900, 200), "in the middle"),
        ((440, 580, 20, 20), "at the bottom"),
        ((900, 600, 0, 0), "at the bottom right"),
        ((10, 10, 880, 580), "all over"),
    ],
)
def test_a_box_is_named_after_where_its_middle_lies(box, words):
    assert Selection(*box, 900, 600).roughly == words


@pytest.mark.parametrize("typed", ["", "Make this blue", "Picture 1 is what I am pointing at, ha"])
def test_the_figures_can_be_taken_out_of_a_message_again(typed):
    places = [
        Selection(0, 0, 20, 20, 900, 600).in_words(1),
        Selection(0, 0, 9, 6, 9, 6).in_words(2),
    ]
    assert without_places("\n\n".join([typed, *places]).strip()) == typed
