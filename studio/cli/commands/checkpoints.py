"""`studio checkpoint`, `studio history` and `studio rewind`: save, list and restore checkpoints."""

import argparse
import asyncio
import json

from studio.base.text import whole_text
from studio.chat.console.user_commands import save_checkpoint
from studio.cli.terminal import complain, without_controls
from studio.core import Studio
from studio.games.checkpoints import Checkpoint
from studio.games.checkpoints.wording import BRING_BACK, by_folder, some_paths, unsure_words
from studio.runtimes.detect import checkpoints_of


def run(arguments: argparse.Namespace) -> int:
    asyncio.run(_run(arguments))
    return 0


async def _run(arguments: argparse.Namespace) -> None:
    async with Studio() as studio:
        game = studio.open_game(arguments.folder)
        shown: object
        if arguments.command == "checkpoint":
            saved = await save_checkpoint(game, whole_text(arguments.label))
            shown, words = _fields(saved), f"Saved checkpoint {saved.id}."
            if saved.left_out:
                complain(f"These could not be saved: {', '.join(saved.left_out)}.")
        elif arguments.command == "history":
            history = checkpoints_of(game).history()
            shown = [_fields(each) for each in history]
            lines = (
                f"{each.id}  {each.created}  {each.reason:13}  {each.label}" for each in history
            )
            words = "\n".join(lines) or "There is no checkpoint yet. Each turn saves two."
        else:
            chat = studio.chat_for(game)
            looks_ahead = arguments.keep_mine or arguments.delete_unsaved
            forecast = await chat.forecast_rewind(arguments.id) if looks_ahead else None
            keep = forecast.by_hand if forecast and arguments.keep_mine else []
            unsaved = forecast.disposable if forecast and arguments.delete_unsaved else []
            delete = [each.path for each in unsaved]
            rewound = await chat.rewind(
                arguments.id, keep=keep, delete=delete, with_chat=arguments.chat
            )
            if delete:
                complain(f"Deleted for good: {some_paths(by_folder(delete))}.")
            if forecast and forecast.unsure and arguments.keep_mine:
                complain(f"{unsure_words(forecast.unsure)} {BRING_BACK}")
            shown = {
                "id": rewound.checkpoint,
                "undo": rewound.undo,
                "kept": rewound.kept,
                "left_out": rewound.left_out,
            }
            words = "".join(f"Kept {path}\n" for path in rewound.kept)
            words += "".join(f"Left {path}, which cannot be saved\n" for path in rewound.left_out)
            words += f"Rewound to {rewound.checkpoint}. To undo that, rewind to {rewound.undo}."
    print(json.dumps(shown) if arguments.json else without_controls(words))


def _fields(checkpoint: Checkpoint) -> dict[str, str]:
    return {name: getattr(checkpoint, name) for name in ("id", "created", "label", "reason")}
