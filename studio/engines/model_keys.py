"""Finds the key that goes with a model's server."""

from studio.base.errors import StudioError
from studio.base.records.conversation import Provider
from studio.models.addresses import host_of, is_loopback
from studio.models.keys import KeyStore


class ModelKeys:
    def __init__(self, store: KeyStore, override: str | None) -> None:
        """`override` is used for every model's server, in place of the keyring's key."""
        self.store, self._override = store, override

    async def get(self, provider: Provider, base_url: str) -> str | None:
        if self._override:
            return self._override
        try:
            return await self.store.get(provider, base_url)
        except StudioError:
            # A locked keyring must not stop a model on this computer, which rarely has a key.
            if is_loopback(host_of(base_url)):
                return None
            raise
