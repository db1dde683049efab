"""The card of a review: its score, what the tester found of each wish, and its pictures."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from studio.base.records import events
from studio.base.records.conversation import Picture
from studio.base.records.plan import ASPECTS, WishVerdict
from studio.engines.transcript import why_held_down
from studio.ui.chat.cards.plain import card
from studio.ui.widgets.basic import (
    STRETCH,
    Part,
    button,
    column,
    frame,
    label,
    row,
    set_tip,
    small_button,
)
from studio.ui.widgets.glyph_widget import Glyph
from studio.ui.widgets.pictures import picture_label, small_pixmap
from studio.ui.widgets.text_block import TextBlock

_WISHES_SHOWN = 4
_SMALL, _LARGE = 56, 300
_LOOKS = {  # In the order in which they are listed.
    "broken": ("Broken", "x-circle", "bad"),
    "not_reached": ("Not reached", "circle-dashed", "warning"),
    "seen": ("Seen", "eye", "good"),
}
_ASPECTS = {
    "difficulty": ("Difficulty", "gauge"),
    "looks": ("Looks", "palette"),
    "phone": ("On a phone", "device-mobile"),
}


def review_card(review: events.Reviewed, actions: Sequence[QPushButton]) -> QWidget:
    parts: list[Part] = [label(f"Review: {review.score} out of 10", "strong")]
    parts.append(TextBlock("Summary", review.summary))
    if why := why_held_down(review):
        parts.append(TextBlock("Score", why, "small"))
    if review.wishes:
        parts += [frame("rule", row()), _wishes(review.wishes)]
    if review.wishes or review.aspects:
        parts += [frame("rule", row()), *_aspects(review)]
    listed = {each.as_blocker for each in review.wishes if each.verdict == "broken"}
    blockers = [each for each in review.blockers if each not in listed]
    for heading, points in (("Must be mended", blockers), ("Could be better", review.nits)):
        if points:
            text = TextBlock(heading, "\n".join(f"• {point}" for point in points))
            parts += [label(heading, "small"), text]
    if review.better_checkpoint:
        parts.append(TextBlock("Note", "This round looks worse than an earlier one.", "muted"))
    return card("warning" if review.better_checkpoint else "", parts, actions)


def _wishes(wishes: Sequence[WishVerdict]) -> QWidget:
    """List the first few wishes. The others, and their pictures, are loaded when asked for."""
    ordered = [each for verdict in _LOOKS for each in wishes if each.verdict == verdict]
    seen = sum(each.verdict == "seen" for each in wishes)
    rows = column(label(f"Wishes seen working: {seen} of {len(wishes)}", "small"), gap=6)
    shown = len(ordered) if len(ordered) <= _WISHES_SHOWN + 1 else _WISHES_SHOWN

    def add(some: Sequence[WishVerdict]) -> None:
        for each in some:
            words, glyph, tone = _LOOKS[each.verdict]
            note = f"{words}. {each.note}".strip()
            rows.addWidget(_line(Glyph(glyph, tone), each.wish, note, each.picture))

    def add_the_rest() -> None:
        add(ordered[shown:])
        more.hide()

    add(ordered[:shown])
    more = small_button(f"Show {len(ordered) - shown} more", add_the_rest)
    made = frame("", column(rows, row(more, STRETCH), gap=4))
    more.setVisible(shown < len(ordered))
    return made


def _aspects(review: events.Reviewed) -> list[QWidget]:
    judged = {each.aspect: (each.note, each.picture) for each in review.aspects}
    return [
        _line(Glyph(glyph, "muted"), title, *judged.get(aspect, ("Not judged.", "")))
        for aspect in ASPECTS
        for title, glyph in [_ASPECTS[aspect]]
    ]


def _line(glyph: Glyph, title: str, note: str, picture: str) -> QWidget:
    texts = [label(title, "check", wrap=True), label(note, "small", wrap=True)]
    for text in texts:  # One long word must not widen the chat.
        text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    top = row()
    top.addWidget(glyph, 0, Qt.AlignmentFlag.AlignTop)
    top.addLayout(column(*texts, STRETCH, gap=1), 1)
    made = frame("", layout := column(top, gap=4))
    if picture and (path := Path(picture)).is_file():  # Old pictures are cleared away.
        shot, large = Picture("image/png", path.read_bytes()), list[QWidget]()

        def enlarge() -> None:
            if large:
                large.pop().deleteLater()
            else:
                large.append(picture_label(shot, _LARGE))
                layout.addWidget(large[0], 0, Qt.AlignmentFlag.AlignHCenter)

        small, pixmap = button("", enlarge, "check"), small_pixmap(shot, _SMALL)
        small.setIcon(pixmap)
        small.setIconSize(size := pixmap.deviceIndependentSize().toSize())
        small.setFixedSize(size + QSize(4, 4))
        small.setAccessibleName(f"Picture: {title}")
        set_tip(small, "What the tester saw. Click to make it larger, or small again.")
        top.addWidget(small, 0, Qt.AlignmentFlag.AlignTop)
    return made
