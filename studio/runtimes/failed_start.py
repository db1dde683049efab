"""Tells a game that is too broken to start from a play-test that could not be done."""

from studio.base.error_codes import ErrorCode
from studio.base.errors import StudioError
from studio.base.records.playtest import GameError, Report

GAME_FAULTS: tuple[ErrorCode, ...] = (
    "bad_manifest",
    "server_failed",
    "server_pageless",
    "build_failed",
    "import_failed",
    "no_main_scene",
)


def report_of_failed_start(error: StudioError) -> Report:
    """Return a report of a game whose own scripts failed. Any other error is raised again."""
    if error.code not in GAME_FAULTS:
        raise error
    return Report(
        ok=False,
        blank=False,
        frozen=False,
        responds_to_input=None,
        fps=0,
        errors=(GameError(error.message, "", 0),),
        missing=(),
        blocked=(),
        screenshots=(),
    )
