"""What this studio is and can do."""

import asyncio
from collections.abc import Collection

from studio import __version__
from studio.base.concurrency import together
from studio.base.config.settings import load_settings
from studio.base.errors import StudioError
from studio.base.jsonrpc import INVALID_PARAMS, RpcError
from studio.base.needs import Need
from studio.base.records.conversation import ModelChoice, Provider
from studio.chat import limits
from studio.engines.external.catalogue import all_engines, entry_of
from studio.engines.tools.specs import tool_specs
from studio.guard.profiles import load_profile, profile_names
from studio.models.connect import clean_base_url
from studio.models.services import default_base_url, find_local
from studio.rpc.client import Answerer, RpcClient
from studio.rpc.lines import MAX_LINE_BYTES
from studio.rpc.methods.params import ProfileParams
from studio.rpc.protocol import MAX_BATCH, Params

PROTOCOL = 1  # Rises only when a client of the one before would break.

_NEEDS: tuple[Need, ...] = ("sandbox", "node", "games", "settings")  # No model is looked for.


class InitializeParams(Params, frozen=True):
    protocol: int = PROTOCOL
    cards: Answerer = "nobody"


class CapabilitiesParams(Params, frozen=True):
    thorough: bool = False


class ModelsParams(Params, frozen=True):
    provider: Provider | None = None
    base_url: str | None = None
    local: bool = False


class AboutMethods:
    def __init__(self, client: RpcClient, method_names: Collection[str]) -> None:
        self._client, self._method_names = client, method_names

    async def initialize(self, params: InitializeParams) -> object:
        if params.protocol != PROTOCOL:
            raise StudioError(
                f"This studio speaks protocol {PROTOCOL}, not {params.protocol}.",
                "Update the client or Playpen Studio.",
                code="bad_protocol",
            )
        self._client.set_answerer(params.cards)
        return {
            "protocol": PROTOCOL,
            "version": __version__,
            "methods": sorted(self._method_names),
            "limits": {
                "line_bytes": MAX_LINE_BYTES,
                "batch": MAX_BATCH,
                "input_characters": limits.MAX_MESSAGE_CHARACTERS,
                "pictures": limits.MAX_PICTURES,
                "picture_bytes": limits.MAX_PICTURE_BYTES,
                "files": limits.MAX_FILES,
                "file_bytes": limits.MAX_FILE_BYTES,
                "waiting": limits.MAX_WAITING,
            },
        }

    async def capabilities(self, params: CapabilitiesParams) -> object:
        # Late, as few clients ask and every client would wait for them.
        from studio.setup.checks import Checks
        from studio.setup.report import as_fields

        checks = Checks(self._client.studio.services)
        if params.thorough:
            problems = await checks.find_all()
        else:
            probes = [checks.find(need) for need in _NEEDS]
            problems = [each for each in await together(*probes) if each]
        return as_fields(checks.capabilities, problems)

    async def models(self, params: ModelsParams) -> object:
        studio = self._client.studio
        if not (params.provider or params.base_url or params.local):
            agents = {engine: entry_of(engine) for engine in all_engines()}
            engines = [
                {"engine": engine, "title": entry.title, "providers": entry.providers}
                for engine, entry in agents.items()
            ]
            return {"models": studio.saved_models(), "engines": engines}
        if params.local and (params.provider or params.base_url):
            raise RpcError(INVALID_PARAMS, "Give `local` or a server, not both - at `$.local`.")
        if params.local:
            found = await find_local(studio.services)
            servers = [(each.provider, each.base_url, models) for each, models in found]
        else:
            provider = params.provider or "openai"
            address = clean_base_url(provider, params.base_url or default_base_url(provider))
            servers = [(provider, address, await studio.list_models(provider, address))]
        listed = [
            ModelChoice(provider, address, each.id)
            for provider, address, models in servers
            for each in models
            if each.uses_tools is not False
        ]
        return {"models": listed}

    async def profiles(self, params: Params) -> object:
        return {"profiles": await asyncio.to_thread(lambda: [*map(_profile, profile_names())])}

    async def tools(self, params: ProfileParams) -> object:
        profile = load_profile(params.profile)
        may_leave = (
            self._client.has_person
            and profile.approvals != "never"
            and not profile.sandbox.read_only
            and load_settings().outside_sandbox
        )
        may_request = profile.approvals == "on-request"
        return {"tools": tool_specs(profile.tools, may_request=may_request, may_leave=may_leave)}


def _profile(name: str) -> dict[str, object]:
    """Describe a profile, or its problem: one that cannot be read must not hide the others."""
    try:
        profile = load_profile(name)
    except StudioError as error:
        return {"name": name, "problem": str(error)}
    return {
        "name": profile.name,
        "description": profile.description,
        "tools": None if profile.tools is None else sorted(profile.tools),
        "approvals": profile.approvals,
    }
