"""The words of a game's page: its description, its credits, and what it must say about AI."""

import re
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from studio.art.credits import read_credits
from studio.base.records.events import Checkpointed
from studio.base.text import decode_text, one_line, with_unix_line_ends
from studio.chat.store.chat_store import ChatStore
from studio.files.game_files import GameFiles
from studio.games.checkpoints.wording import some_paths
from studio.games.library import Game
from studio.share.page_kit.scenes import GameTexts
from studio.workspace.generated.candidates import Candidates
from studio.workspace.played_files import played_files

_UNKNOWN = "The studio cannot tell how files from elsewhere were made. Check those yourself."
_STARTER_FILE = "kit/kit.js"

Verdict = Literal["Yes", "Your call", "No"]


class AiAnswer(NamedTuple):
    """The answer to one question of itch.io's “Generative AI disclosure”."""

    question: str
    answer: Verdict
    why: str


def description(game: Game, words: GameTexts) -> str:
    """Draft it from the game's title screen and the opening of its notes. It blocks."""
    notes = with_unix_line_ends(decode_text(GameFiles(game.folder).read("NOTES.md", 8192) or b""))
    paragraphs = re.split(r"\n\s*\n", re.sub(r"(?m)^#.*", "", notes).strip())
    opening = " ".join(paragraphs[0].split()) if paragraphs[0][:1].isalpha() else ""
    controls = "\n".join(f"- {each}" for each in words.controls) or "(Say here how to play.)"
    parts = [words.title or game.name, words.tagline, one_line(opening), f"Controls\n{controls}"]
    return "\n\n".join(dict.fromkeys(filter(None, parts)))


def credits(folder: Path) -> str:
    """List whose art the game uses, or give nothing. It blocks."""
    lines = []
    for each in read_credits(folder):
        name = f"{each.title} by {each.author}" if each.author else each.title
        lines.append(one_line(", ".join(filter(None, [name, each.licence, each.source]))))
    return "\n".join(f"- {line}" for line in lines)


def has_agent_built(store: ChatStore, chat_ids: list[str]) -> bool:
    """Whether a turn of one of these chats changed the game."""
    for chat_id in chat_ids:
        event = store.last(chat_id, "checkpoint")
        while isinstance(event, Checkpointed):
            if event.changed and event.moment == "after":
                return True
            event = store.last(chat_id, "checkpoint", before=event.seq)
    return False


def ai_answers(game: Game, *, by_agent: bool) -> list[AiAnswer]:
    """Answer from what the studio has seen. It blocks."""
    from_starter = GameFiles(game.folder).read(_STARTER_FILE, 1) is not None
    made_by = "An AI agent worked on it" if by_agent else "Its starter was written with AI"
    is_written = by_agent or from_starter
    none = "The studio has no record of AI making any."
    formulas = "The studio’s sound effects come from formulas, which are not generative AI."
    answers = [
        _graphics(game, is_written),
        AiAnswer("Sound", "Your call", f"{formulas} Say yes if AI composed its music.")
        if is_written
        else AiAnswer("Sound", "No", formulas),
        AiAnswer("Text & Dialog", "Yes", f"{made_by}. Say no only if every word is your own.")
        if is_written
        else AiAnswer("Text & Dialog", "No", none),
        AiAnswer("Code", "Yes", f"{made_by}.") if is_written else AiAnswer("Code", "No", none),
    ]
    verdict = next(v for v in get_args(Verdict) if any(a.answer == v for a in answers))
    return [AiAnswer("Contains generative AI", verdict, _UNKNOWN), *answers]


def _graphics(game: Game, is_written: bool) -> AiAnswer:
    made = {each.picture.png for each in Candidates(game.id).latest_first()}
    sizes, files = set(map(len, made)), GameFiles(game.folder)
    alike = (each for each in played_files(game.folder) if each.status.st_size in sizes)
    if used := [each.path for each in alike if files.read(each.path, max(sizes)) in made]:
        return AiAnswer("Graphics", "Yes", f"A picture model made {some_paths(used)}.")
    library = " The studio did not make the library’s art." * bool(read_credits(game.folder))
    if made:
        why = "Pictures were generated for this game. Say yes if it uses one, even edited."
        return AiAnswer("Graphics", "Your call", why + library)
    if is_written:
        why = "No picture was generated. Say yes if you count art that AI drew with code."
        return AiAnswer("Graphics", "Your call", why + library)
    return AiAnswer("Graphics", "No", f"No picture was generated.{library}")


def answers_in_words(answers: list[AiAnswer]) -> str:
    return "\n\n".join(f"{each.question}: {each.answer}.\n{each.why}" for each in answers)
