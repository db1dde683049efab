"""Keeps a game on the local network, and builds it again when its files have changed."""

import asyncio
import contextlib
from collections.abc import Callable

from studio.base.errors import StudioError
from studio.runtimes.export_result import Prepared
from studio.runtimes.interface import AskToInstall, OnProgress
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.share.phone_server import PhoneServer
from studio.share.site import prepare_site
from studio.workspace.played_files import fingerprint
from studio.workspace.workspace import Workspace

_LOOK_SECONDS = 1  # The least time between two looks at the files, however many phones ask.


class PhoneShare:
    """One game's sharing with phones. It is off until `start`, and each start has a new address."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        is_changing: Callable[[], bool],
        on_report: Callable[[str], object],
        on_change: Callable[[], object],
    ) -> None:
        """While `is_changing` says that the agent is at work, phones keep the last version."""
        self._workspace, self._is_changing = workspace, is_changing
        self._on_report, self._on_change = on_report, on_change
        self._polled = asyncio.Event()
        self._following: asyncio.Task[None] | None = None
        self._server: PhoneServer | None = None
        self._kept = contextlib.AsyncExitStack()
        self.address = ""
        """Empty while it is off."""
        self.site: Prepared | None = None
        self.was_opened = False
        """Whether a phone has loaded the game."""

    async def start(
        self, host: str, ask_to_install: AskToInstall | None, on_progress: OnProgress
    ) -> None:
        """Build the game, and serve it on an address of this computer. Raises StudioError."""
        await self.stop()
        self._server = server = PhoneServer(self._on_report, self._on_poll)
        try:
            content = await self._content()
            await self._build(server, ask_to_install, on_progress)
            self.address = await server.listen(host)
        except BaseException:
            await self.stop()
            raise
        self._following = asyncio.create_task(self._follow(server, content))
        self._on_change()

    async def stop(self) -> None:
        """Stop listening, and remove the copy of the game."""
        await uninterrupted(self._stop())

    async def _stop(self) -> None:
        server, following = self._server, self._following
        self._server = self._following = None
        if server is None:
            return
        await server.close()
        if following:
            following.cancel()
            await asyncio.wait([following])
        self.address, self.site, self.was_opened = "", None, False
        self._on_change()
        await self._kept.aclose()

    def _on_poll(self) -> None:
        self._polled.set()
        if not self.was_opened:
            self.was_opened = True
            self._on_change()

    async def _follow(self, server: PhoneServer, served: int) -> None:
        """Look for changes only while a phone has the game open."""
        while True:
            await self._polled.wait()
            self._polled.clear()
            if not self._is_changing() and (content := await self._content()) != served:
                served = content
                try:
                    await self._build(server, None, lambda step, line: None)
                except (StudioError, SandboxError) as error:
                    self._on_report(f"The new version is not ready, so the last one stays. {error}")
            await asyncio.sleep(_LOOK_SECONDS)

    async def _build(
        self, server: PhoneServer, ask_to_install: AskToInstall | None, on_progress: OnProgress
    ) -> None:
        built = contextlib.AsyncExitStack()
        self.site = await built.enter_async_context(
            prepare_site(
                self._workspace,
                ask_to_install=ask_to_install,
                on_progress=on_progress,
                is_tested=False,
            )
        )
        server.serve(self.site)
        earlier, self._kept = self._kept, built
        await uninterrupted(earlier.aclose())

    async def _content(self) -> int:
        return await asyncio.to_thread(fingerprint, self._workspace.game.folder)
