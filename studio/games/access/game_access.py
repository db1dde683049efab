"""What one game's processes may reach: the user's rules, the chat's profile, and the permits."""

from collections.abc import Callable

from studio.base.config.rules import load_rules
from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.permits import Kind, Permits
from studio.games.access.restrictions import Restrictions
from studio.games.library import Game


class GameAccess:
    """One game's restrictions, permits and monitor.

    It starts nothing. Its safety state is given to it, and has no default.
    """

    def __init__(
        self,
        game: Game,
        permits: Permits,
        *,
        mask: Callable[[str], str],
        profile_restrictions: Callable[[], Restrictions],
    ) -> None:
        self.game, self.permits = game, permits
        self.mask = mask
        """Hides granted secrets, which a command may have put into the game."""
        self.monitor = AccessMonitor(game.id, mask)
        self._profile_restrictions = profile_restrictions
        self._site_listeners: list[Callable[[], None]] = []

    def restrictions(self) -> Restrictions:
        """Read the user's rules and the chat's profile as they are now. Raises StudioError."""
        rules = load_rules(self.game.id, self.game.folder)
        own = Restrictions(
            deny_read=rules.targets("deny", "Read"),
            deny_write=rules.targets("deny", "Write"),
            denied_domains=rules.targets("deny", "Domain"),
            ask_read=rules.targets("ask", "Read"),
            ask_write=rules.targets("ask", "Write"),
        )
        return own.plus(self._profile_restrictions())

    def sites(self) -> tuple[str, ...]:
        """List the outside sites that the game may load: those allowed, and not denied since."""
        allowed = self.permits.of("page_site")
        restrictions = self.restrictions() if allowed else Restrictions()
        return tuple(site for site in allowed if not restrictions.denies_site(site))

    def set_permit(self, kind: Kind, target: str, allowed: bool) -> None:
        (self.permits.give if allowed else self.permits.take_back)(kind, target)
        self.monitor.notify()
        if kind == "page_site":
            for listener in self._site_listeners:
                listener()

    def on_sites_changed(self, listener: Callable[[], None]) -> None:
        self._site_listeners.append(listener)
