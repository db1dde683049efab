"""Gets a game what it needs from outside, packages, art and sites, once the creator has agreed."""

import asyncio
import dataclasses
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from typing import Any

from studio.art.install import install_library, library_registries, registries_by_node
from studio.base.errors import SitesBlocked, StudioError
from studio.base.records import events
from studio.base.text import whole_text
from studio.chat.activity import Activity
from studio.chat.approval_text import art_question, packages_question, site_question
from studio.games.access.restrictions import EVERY_SITE
from studio.games.access.sites import site_of
from studio.guard.answers import latest_answers
from studio.guard.approvals import Approvals
from studio.npm.node_download import node_site
from studio.npm.registries import host_of
from studio.sandbox import SandboxError
from studio.workspace.workspace import Workspace

MAX_SITE_CARDS = 4  # Open at one time. A page that names a hundred sites must not bury the chat.
MAX_SITES = 12  # Open and waiting together.

_DECLINED = {
    "creator": "The creator chose not to install packages now.",
    "nobody": "The packages were not installed, as nobody is here to approve that.",
}

_ART = ("the art library",)  # Among the declined, where no package can have this name.

_Install = Callable[[Callable[[str], None]], Awaitable[str]]

_log = logging.getLogger(__name__)


class InstallApprovals:
    def __init__(
        self,
        workspace: Workspace,
        approvals: Approvals,
        cards: Callable[[], list[events.Event]],
        publish: Callable[[events.Event | Activity], None],
    ) -> None:
        self._workspace, self._approvals, self._cards = workspace, approvals, cards
        self._publish = publish
        self._offer: asyncio.Task[object] | None = None
        self._installing: asyncio.Task[str] | None = None
        self._sites: dict[str, asyncio.Task[bool]] = {}
        self._ignored: set[asyncio.Task[bool]] = set()
        self._site_cards = asyncio.Semaphore(MAX_SITE_CARDS)
        self._one_install = asyncio.Lock()
        self.progress: Activity | None = None
        """The progress of the install that is running."""
        self._may_ask: Callable[[], bool] = lambda: True
        self._declined: dict[tuple[str, ...], str] = {}

    @property
    def installing(self) -> bool:
        return self._installing is not None

    def begin_turn(self, may_ask: Callable[[], bool] = lambda: True) -> None:
        """Forget the last turn's refusals: a no to packages holds for one turn."""
        self._may_ask = may_ask
        self._declined.clear()
        self._ignored = set(self._sites.values())

    def offer_install(self, on_error: Callable[[StudioError], None]) -> None:
        """Raise the card for packages between turns, unless it is up already."""

        async def offer() -> None:
            try:
                async with self._one_install:
                    await self._ask_and_install((), False)
            except SandboxError as error:
                on_error(StudioError(str(error)))
            except StudioError as error:
                if error.code not in ("declined", "not_installed"):  # The card says those.
                    on_error(error)

        if not self._one_install.locked() and (self._offer is None or self._offer.done()):
            self._offer = _in_background(offer())

    async def install(self, add: Sequence[str] = (), dev: bool = False) -> str:
        """Ask and install during a turn. Say what was done, or raise StudioError."""
        if self._installing:
            await asyncio.wait([self._installing])
        await _end([self._offer])
        folder = self._workspace.game.folder
        if not add and await asyncio.to_thread(self._workspace.packages.are_installed, folder):
            return "The game’s packages are installed already."
        if not self._may_ask():
            raise StudioError("This chat’s profile lets no packages be installed.", code="declined")
        if (wanted := tuple(sorted(add))) in self._declined:
            raise StudioError(self._declined[wanted], code="declined")
        try:
            async with self._one_install:
                return await self._ask_and_install(add, dev)
        except StudioError as error:
            if error.code == "declined":
                self._declined[wanted] = error.message
            raise

    async def install_art(self) -> None:
        """Ask for the art library and install it, or raise StudioError. A no holds for the chat."""
        missing = "The art library is not installed"
        cards = self._cards()
        asked = (each for each in cards if isinstance(each, events.ApprovalRequested))
        ours = {each.id for each in asked if each.question.kind == "art"}
        answers = (e for e in cards if isinstance(e, events.ApprovalAnswered) and e.id in ours)
        declined = StudioError(f"{missing}, as the creator chose not to get it.", code="declined")
        if any(each.choice == "no" and each.by == "creator" for each in answers):
            raise declined
        if _ART in self._declined:
            raise StudioError(self._declined[_ART], code="declined")
        forbidden = StudioError(f"{missing}, and this chat may not fetch it.", code="not_allowed")
        if not self._may_ask():
            raise forbidden

        def check(hosts: Iterable[str]) -> None:
            if any(map(self._workspace.access.restrictions().denies_site, hosts)):
                raise forbidden

        async def install(show: Callable[[str], None]) -> str:
            found = registries or await registries_by_node(lambda text, _: show(text))
            check(found.hosts)
            return await install_library(lambda text, _: show(text), found)

        hosts = registries.hosts if (registries := await library_registries()) else ()
        check(hosts or [host_of(node_site()) or ""])
        async with self._one_install:
            answer = await self._approvals.ask(art_question(hosts))
            if answer.by == "nobody":
                self._declined[_ART] = f"{missing}, and nobody is here to approve that."
                raise StudioError(self._declined[_ART], code="declined")
            if answer.choice == "no":
                raise declined
            task = await self._run_install(answer.id, install)
        if task.cancelled() or task.exception():  # The card has said why.
            self._declined[_ART] = f"{missing}, as its download was stopped or failed."
            raise StudioError(self._declined[_ART], code="not_installed")

    def stop_install(self) -> None:
        if self._installing:
            self._installing.cancel()

    async def until_installed(self) -> None:
        if self._installing:
            await asyncio.wait([self._installing])

    def offer_sites(self, urls: Sequence[str]) -> None:
        """Queue a card for each blocked site that has had no answer in this chat."""
        self._workspace.access.monitor.note_page(urls)
        self._sites = {site: task for site, task in self._sites.items() if not task.done()}
        sites = dict.fromkeys(filter(None, map(site_of, urls)))
        if new := [site for site in sites if site not in self._sites]:
            answers, restrictions = (
                latest_answers(self._cards()),
                self._workspace.access.restrictions(),
            )
            for site in new:
                settled = (
                    site in self._workspace.access.sites()
                    or answers.get(("page_site", site)) == "no"
                )
                if (
                    not settled
                    and not restrictions.denies_site(site)
                    and len(self._sites) < MAX_SITES
                ):
                    self._sites[site] = _in_background(self._ask_for_site(site))

    async def ask_for_sites(self, urls: Sequence[str]) -> bool:
        """Raise the cards, wait for the answers, and say whether any site was allowed.

        A card that the creator left open before this turn holds nothing up.
        """
        if not self._may_ask():
            return False
        self.offer_sites(urls)
        asked = [self._sites[site] for site in set(map(site_of, urls)) if site in self._sites]
        fresh = [task for task in asked if task not in self._ignored]
        if sum(not task.done() for task in self._ignored) >= MAX_SITE_CARDS:
            return False  # The new ones are waiting behind those.
        answers = await asyncio.gather(*fresh, return_exceptions=True)
        return any(answer is True for answer in answers)

    async def withdraw(self) -> None:
        """Take the open cards away. An install that has begun goes on."""
        await _end([*self._sites.values(), None if self._installing else self._offer])

    async def close(self) -> None:
        await _end([*self._sites.values(), self._offer])

    async def _ask_for_site(self, site: str) -> bool:
        async with self._site_cards:
            allowed = (await self._approvals.ask(site_question(site))).choice != "no"
        if allowed:
            self._workspace.access.set_permit("page_site", site, True)
        return allowed

    async def _ask_and_install(
        self, add: Sequence[str], dev: bool, update: bool = False, wanted: Sequence[str] = ()
    ) -> str:
        """Ask about a plan and carry it out, and ask again if the plan has to change.

        `wanted` are sites that an earlier try was refused, to be asked about as well.
        """
        folder, restrictions = self._workspace.game.folder, self._workspace.access.restrictions()
        if EVERY_SITE in restrictions.denied_domains or restrictions.freezes(folder):
            raise StudioError(
                "This chat’s profile, or one of your rules, lets no packages be installed.",
                "Choose another profile, or change the rule.",
                code="not_allowed",
            )
        plan = await self._workspace.packages.plan_install(
            folder, add=add, dev=dev, update_lock=update
        )
        plan = dataclasses.replace(plan, other_hosts=(*plan.other_hosts, *wanted))
        async with self._workspace.sandboxes.steps.paused():
            answer = await self._approvals.ask(packages_question(plan, adding=bool(add)))
        if answer.choice == "no":
            raise StudioError(_DECLINED[answer.by], code="declined")

        async def install(on_progress: Callable[[str], None]) -> str:
            on_progress("Installing packages…")
            return await self._workspace.install(plan, answer.extras, on_progress)

        task = await self._run_install(answer.id, install)
        if task.cancelled():
            raise StudioError("The creator stopped the install.", code="declined")
        error = task.exception()
        if isinstance(error, StudioError) and error.code == "lock_outdated" and not update:
            return await self._ask_and_install(add, dev, True, wanted)
        if isinstance(error, StudioError) and error.code == "plan_outdated":
            return await self._ask_and_install(add, dev)
        if isinstance(error, SitesBlocked) and len(wanted) < MAX_SITE_CARDS:
            new = [s for s in error.sites if s not in plan.other_hosts and site_of(f"https://{s}")]
            if new:
                return await self._ask_and_install(add, dev, update, (*wanted, *new))
        if isinstance(error, StudioError | SandboxError):
            raise StudioError(str(error), code="not_installed")
        return task.result()

    async def _run_install(self, card: str, install: _Install) -> asyncio.Task[str]:
        """Run an install that its card shows and can stop. Return its task once it has ended."""
        self._installing = task = asyncio.create_task(self._install(card, install))
        try:
            await asyncio.wait([task])
        finally:
            await _end([task])
            self._installing = None
        return task

    async def _install(self, card: str, install: _Install) -> str:
        def on_progress(text: str) -> None:
            self.progress = Activity(text, card=card)
            self._publish(self.progress)

        ok, text = False, "The install was stopped."
        try:
            text = await install(on_progress)
            ok = True
        except (StudioError, SandboxError) as error:
            text = str(error)
            raise
        finally:
            self.progress = None
            self._publish(events.Installed(card, ok, whole_text(text)))
        return text


def _in_background(work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
    def report(task: "asyncio.Task[Any]") -> None:
        if not task.cancelled() and task.exception():
            _log.error("A card failed.", exc_info=task.exception())

    task = asyncio.create_task(work)
    task.add_done_callback(report)
    return task


async def _end(tasks: Iterable["asyncio.Task[Any] | None"]) -> None:
    """Cancel the tasks that are not done, and wait for them."""
    live = [task for task in tasks if task and not task.done()]
    for task in live:
        task.cancel()
    if live:
        await asyncio.wait(live)
