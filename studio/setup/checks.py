"""Every probe, by what it is needed for. Those that Home does not need load late."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from studio.base.concurrency import together
from studio.base.config.settings import load_settings
from studio.base.errors import StudioError
from studio.base.needs import ON_DEMAND, Need
from studio.base.records.conversation import ModelChoice
from studio.games.library.library import DEFAULT_ROOT, games_root
from studio.models.services import Service
from studio.sandbox import Capabilities
from studio.setup.folder_check import find_folder_problem
from studio.setup.problems import Depth, Problem, Remedy
from studio.setup.sandbox_check import forget_findings, probe_sandbox
from studio.setup.screen_check import find_screen_problem
from studio.setup.settings_check import find_settings_problem

NEEDS: tuple[Need, ...] = tuple(need for need in get_args(Need) if need not in ON_DEMAND)


class Checks:
    def __init__(self, services: Sequence[Service]) -> None:
        self._services = services
        self.capabilities: Capabilities | None = None
        """The sandbox's capabilities, if its last probe passed."""

    async def find(
        self, need: Need, *, model: ModelChoice | None = None, game: Path | None = None
    ) -> Problem | None:
        """Probe one need. `model` is the one to be used, if it is not the last one saved."""
        match need:
            case "sandbox":
                found = await probe_sandbox(game)
                self.capabilities = None if isinstance(found, Problem) else found
                return found if isinstance(found, Problem) else None
            case "window":
                return await asyncio.to_thread(find_screen_problem)
            case "preview":
                from studio.setup.preview_check import find_preview_problem

                return await find_preview_problem()
            case "node":
                from studio.setup.node_check import find_node_problem

                return await find_node_problem()
            case "model":
                from studio.setup.model_check import find_model_problem

                return await find_model_problem(self._services, [model] if model else _saved())
            case "agent":
                return await check_agent(model or next(iter(_saved()), None), "quick")
            case "keyring":
                from studio.setup.keyring_check import find_keyring_problem

                return await find_keyring_problem()
            case "games":
                return await asyncio.to_thread(_find_storage_problem)
            case "settings":
                return find_settings_problem()
            case "butler":
                from studio.setup.butler_check import find_butler_problem

                return await find_butler_problem(game)
            case _:
                from studio.setup.runtime_check import find_runtime_problem

                return await find_runtime_problem(need)

    async def find_all(self, *, with_code: str = "") -> list[Problem]:
        """Probe every need thoroughly, side by side; one on demand only if `with_code` is its."""
        from studio.setup.preview_check import find_preview_problem

        forget_findings()
        thorough = {
            "preview": lambda: find_preview_problem(thorough=True),
            "agent": lambda: check_agent(next(iter(_saved()), None), "thorough"),
        }
        needs = (*NEEDS, *(need for need in ON_DEMAND if with_code.startswith(f"{need}_")))
        probes = (thorough[need]() if need in thorough else self.find(need) for need in needs)
        found = [problem for problem in await together(*probes) if problem]
        return list({problem.code: problem for problem in found}.values())


async def check_agent(choice: ModelChoice | None, depth: Depth) -> Problem | None:
    """Check an external agent. For the built-in one, return before even importing the check."""
    if choice is None or choice.engine == "builtin":
        return None
    from studio.setup.agent_check import find_agent_problem

    return await find_agent_problem(choice, depth)


def _find_storage_problem() -> Problem | None:
    usual = Path.home() / DEFAULT_ROOT
    try:
        root = games_root()
    except StudioError as error:  # A full disk is the likelier cause, and the clearer to name.
        title, advice = "The studio’s own data can’t be used", Remedy(error.next_step)
        unusable = Problem("games", error.code, title, error.message, (advice,))
        return find_folder_problem(usual, must_exist=False) or unusable
    return find_folder_problem(root, must_exist=root != usual)


def _saved() -> Sequence[ModelChoice]:
    try:
        return load_settings().models
    except StudioError:
        return ()
