"""Whether the agent that the creator has chosen is installed, signed in and within its quota."""

import contextlib
import dataclasses
from functools import partial

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, UserSaid
from studio.engines.external.auth.auth_status import AuthStatus, auth_status_of, record_auth_status
from studio.engines.external.auth.login_commands import LoginMethod, login_of, terms_of
from studio.engines.external.auth.sign_in import is_signed_in, sign_in
from studio.engines.external.catalogue import entry_of, title_of
from studio.engines.external.installer import install_agent
from studio.engines.external.programs import find_agent
from studio.models.interface import Request
from studio.sandbox import SandboxError
from studio.setup.node_check import find_node_problem
from studio.setup.problems import STILL_WORKS, Depth, Problem, Progress, Remedy, ReportProgress


async def find_agent_problem(choice: ModelChoice, depth: Depth) -> Problem | None:
    """Check the chosen agent. A thorough check asks one whose last turn was refused."""
    try:
        await find_agent(choice.engine)
        return await _find_sign_in_problem(choice, depth) if choice.signed_in else None
    except SandboxError:
        return None  # The sandbox's own problem comes first.
    except StudioError as error:
        if error.code in ("agent_missing", "agent_too_old") and entry_of(choice.engine).package:
            return await find_npm_problem(choice.engine) or install_problem(choice.engine, error)
        if error.code == "sandbox_failed":
            return None
        title, advice = "The chosen agent can’t be used", (Remedy(error.next_step),)
        return Problem("agent", error.code, title, error.message, advice)


async def find_npm_problem(engine: str) -> Problem | None:
    """Check that Node.js and npm exist. An old one passes, as these agents hardly use it."""
    problem = await find_node_problem()
    if problem is None or not problem.code.endswith("missing"):
        return None
    detail = f"The studio installs {title_of(engine)} with Node.js and its npm. {STILL_WORKS}"
    return dataclasses.replace(problem, need="agent", detail=detail)


def install_problem(engine: str, error: StudioError) -> Problem:
    entry, is_old = entry_of(engine), error.code == "agent_too_old"

    async def install(report: ReportProgress) -> None:
        await install_agent(engine, lambda words: report(Progress(words)))

    about = (
        f"Downloads {entry.title} {entry.tested} from npm into the studio’s own folder. "
        "It takes up to about 500 MB, and changes nothing else on this computer."
    )
    remedy = Remedy("Update it" if is_old else "Install it for me", action=install, about=about)
    title = f"{entry.title} {'needs an update' if is_old else 'isn’t installed yet'}"
    why = error.message if is_old else "It is the agent that will build your games."
    return Problem("agent", error.code, title, f"{why} {STILL_WORKS}", (remedy,), error.message)


def refusal_problem(engine: str, status: AuthStatus) -> Problem:
    """Describe an agent as signed out, or as out of quota if `status` says so."""
    name = title_of(engine)
    if status.state == "agent_out_of_quota":
        wait = Remedy("Check again once it is renewed, or use another model until then.")
        detail = f"{status.said} {STILL_WORKS}".strip()
        return Problem("agent", status.state, "The agent’s quota is used up", detail, (wait,))
    detail = (
        f"This runs {name}’s own sign-in, and keeps it apart from any in your home folder. "
        f"The studio never reads either. {STILL_WORKS}"
    )
    remedies = _sign_in_remedies(engine)
    return Problem("agent", "agent_signed_out", f"Sign in to {name}", detail, remedies, status.said)


def _sign_in_remedies(engine: str) -> tuple[Remedy, ...]:
    async def begin(method: LoginMethod, report: ReportProgress) -> None:
        await sign_in(engine, lambda words, at: report(Progress(words, sign_in=at)), method)

    if (login := login_of(engine)) is None:
        return (Remedy("Give it a command to sign in with, under Agents in Settings."),)
    return tuple(
        Remedy(method.label, action=partial(begin, method), about=terms_of(engine))
        for method in login.methods
    )


async def _find_sign_in_problem(choice: ModelChoice, depth: Depth) -> Problem | None:
    engine = choice.engine
    state = auth_status_of(engine).state
    if depth == "thorough" or state == "unknown":
        is_in = await is_signed_in(engine)
        if is_in is False:
            record_auth_status(engine, AuthStatus())
            return refusal_problem(engine, AuthStatus())
        if state == "unknown" and is_in:
            record_auth_status(engine, AuthStatus("good"))
        elif state.startswith("agent_"):
            await _ask_one_question(choice)
    status = auth_status_of(engine)
    is_refused = status.state == "agent_signed_out" or (
        depth != "quick" and status.state == "agent_out_of_quota"
    )
    return refusal_problem(engine, status) if is_refused else None


async def _ask_one_question(choice: ModelChoice) -> None:
    """Ask the agent something short, which records its auth status.

    Any other failure, such as no network, leaves the status as it was.
    """
    from studio.engines.external.agent_model import AgentModel

    with contextlib.suppress(StudioError):
        request = Request("Answer in one word.", [UserSaid("Say OK.")], [])
        await AgentModel(choice).complete(request, lambda _: None)
