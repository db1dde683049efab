"""Reads a screen's labels and prompts for what starts the game, and for what leads away from it."""

import re

from studio.runtimes.playing.keys import KEYS, code_of
from studio.runtimes.playing.view import Control, View

MAX_LABEL = 40  # A longer one is a sentence, such as a choice in a story.

_STARTS = re.compile(r"\b(play|start|begin|new game|launch)\b|^\W*[▶►]\W*$", re.I)
_GOES_ON = re.compile(
    r"^\W*(continue|next|skip|go|enter|ok|okay|got it|ready|easy|normal|(level|stage) 1)\b.{0,12}$"
    r"|\b(click|tap)\b.* to (continue|skip)",
    re.I,
)
_LEADS_AWAY = re.compile(
    r"\b(how to|help|guide|instructions|options?|settings?|credits?|about|quit|exit|reset|restart"
    r"|again|mute|sound|audio|music|pause|back|undo|redo|load|saves?|share|delete|full ?screen"
    r"|high ?scores?|leaderboard|language|(google|app) (play|store))\b",
    re.I,
)
_NAMES_A_KEY = re.compile(
    r"\b(?:press|hit)\W+(?:the\W+)?(any|enter|space|\w)(?: ?bar| key)?\b.{0,30}?"
    r"\bto (?:start|play|begin|continue)\b(?! again)",
    re.I,
)


def leads_away(control: Control) -> bool:
    return len(control.label) <= MAX_LABEL and bool(_LEADS_AWAY.search(control.label))


def is_in_top_corner(control: Control) -> bool:
    """Whether it lies where a game keeps its buttons for pause, sound and help."""
    x, y = control.at
    return y < 0.12 and (control.kind == "shape" or not 0.15 < x < 0.85)


def start_buttons(view: View) -> list[Control]:
    """List the controls whose label says that they lead on, the plainest first."""
    short = [
        each
        for each in view.controls
        if each.kind != "field" and len(each.label) <= MAX_LABEL and not leads_away(each)
    ]
    short.sort(key=lambda each: len(each.label))
    return [each for words in (_STARTS, _GOES_ON) for each in short if words.search(each.label)]


def awaits_start(view: View) -> bool:
    """Whether a button offers to start. "New game" stands beside many a game that has begun."""
    return any("new game" not in each.label.lower() for each in start_buttons(view))


def asks_to_start(view: View) -> bool:
    """Whether a canvas shows a title's words. A page often keeps them during play."""
    labels = [each.label for each in start_buttons(view) if each.kind == "drawn"]
    return any(re.search(r"\b(start|play|begin)\b", label, re.I) for label in labels)


def named_keys(view: View) -> list[str]:
    """List the keys in prompts such as "Press Enter to start"."""
    names = [found[1].lower() for line in view.lines if (found := _NAMES_A_KEY.search(line))]
    codes = (code_of(n) if len(n) == 1 else "Space" if n == "any" else n.title() for n in names)
    return [code for code in dict.fromkeys(codes) if code and code in KEYS]


def other_controls(view: View) -> list[Control]:
    """List the buttons and drawn words that may be a choice in a menu, or a part of the game."""
    starts = start_buttons(view)
    found = [
        each
        for each in view.controls
        if each.kind != "field" and each not in starts and not leads_away(each)
        if each.kind != "drawn" or (len(each.label) <= MAX_LABEL and not is_in_top_corner(each))
    ]
    return sorted(found, key=lambda each: (each.kind == "drawn", is_in_top_corner(each)))
