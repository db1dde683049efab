"""Whether the settings can be read."""

import itertools
from pathlib import Path

from studio.base.config.settings import load_settings, settings_path
from studio.base.errors import StudioError
from studio.setup.problems import Problem, Remedy, ReportProgress


def find_settings_problem() -> Problem | None:
    try:
        load_settings()
    except StudioError as error:
        aside = _unused_name(settings_path())

        async def set_aside(_: ReportProgress) -> None:
            try:
                settings_path().rename(aside)
            except OSError as refusal:
                message = f"The file could not be renamed: {refusal.strerror}."
                raise StudioError(message, "Move it away yourself.", code="fix_failed") from None

        about = f"The file is kept, as {aside.name}. Your games, chats and keys are not in it."
        fresh = Remedy("Start with fresh settings", action=set_aside, about=about)
        is_newer = error.code == "data_too_new"
        return Problem(
            "settings",
            error.code,
            "The settings file can’t be read",
            f"{error.message} Until then games play, but no change of settings is saved.",
            (Remedy(error.next_step),) if is_newer else (fresh, Remedy("Or correct that line.")),
        )
    return None


def _unused_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.damaged-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
