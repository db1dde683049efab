"""Whether there is a model to build games with. Only this computer is asked."""

import asyncio
import dataclasses
import itertools
from collections.abc import Sequence
from urllib.parse import urlsplit

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Provider
from studio.models.addresses import clean_base_url, host_of, is_loopback
from studio.models.services import Service, find_local
from studio.models.threads import in_thread
from studio.setup.ollama import api, catalogue, machine, program
from studio.setup.ollama.catalogue import GIB, SMALLEST, ModelOffer, in_gb
from studio.setup.ollama.download import download
from studio.setup.problems import STILL_WORKS, Problem, Remedy

_CONNECT = Remedy("Connect a model: a hosted service with your key, or a server of your own.")
_CONNECT_ANOTHER = Remedy("You can also connect another model.")
_FREE_SPACE = Remedy("Free some disk space, then check again.")


async def find_model_problem(
    services: Sequence[Service], saved: Sequence[ModelChoice]
) -> Problem | None:
    """Check the model in use, `saved[0]`, or look for a local one if none is saved.

    A hosted model is taken on trust.
    """
    local = [service for service in map(_cleaned_if_local, services) if service]
    ollamas = [service.base_url for service in local if service.provider == "ollama"]
    if saved:
        return None if saved[0].signed_in else await _check_saved(saved[0], ollamas)
    replies = await asyncio.gather(*(_answers(s.provider, s.base_url) for s in local))
    running = list(itertools.compress(local, replies))
    found = await find_local(running)
    if any(model.uses_tools is not False for _, models in found for model in models):
        return None
    for service, models in found:
        if service.provider == "ollama":
            title = "None of Ollama’s models can build games" if models else "Ollama has no model"
            return await _needs_download(service.base_url, title)
    if other := next((s.base_url for s in running if s.provider == "ollama"), None):
        return _problem(
            "no_model",
            "Ollama did not list its models",
            f"Something answers at {urlsplit(other).netloc}, but it may be another program.",
            [Remedy("Quit that program, or restart Ollama."), _CONNECT],
        )
    if ollamas and (stopped := await _stopped(ollamas[0])):
        return stopped
    remedies = [_CONNECT]
    remedies += [Remedy(f"Load a model that can build games in {s.label}.") for s, _ in found]
    if ollamas and not await in_thread(program.find_program):
        remedies.append(await in_thread(program.install_remedy))
    return _problem("no_model", "No model is connected", "The agent needs one.", remedies)


async def _check_saved(choice: ModelChoice, ollamas: Sequence[str]) -> Problem | None:
    try:
        address = clean_base_url(choice.provider, choice.base_url)
    except StudioError as error:
        return _problem("no_model", "The model’s address cannot be used", error.message, [_CONNECT])
    if not is_loopback(host_of(address)):
        return None
    # Ollama also serves the other providers' APIs.
    is_ollama = choice.provider == "ollama" or urlsplit(address).port in (
        urlsplit(ollama).port for ollama in ollamas
    )
    if not is_ollama:
        return None if await _answers(choice.provider, address) else _silent(address)
    address = clean_base_url("ollama", address)
    if not await api.answers(address):
        if problem := await _stopped(address):
            return problem
        if program.can_start_at(address):
            return _silent(address, await in_thread(program.install_remedy))
        return _silent(address)
    status = await api.status_of(address, choice.model)
    if status == "missing":
        return await _lacks_saved(address, choice.model)
    if status == "no_tools":
        return await _saved_has_no_tools(address, choice.model)
    return None


def _silent(address: str, *more: Remedy) -> Problem:
    return _problem(
        "no_model",
        "The model’s server is not answering",
        f"Nothing answers at {urlsplit(address).netloc}.",
        [Remedy("Start the program that runs the model, or connect another model."), *more],
    )


async def _stopped(address: str) -> Problem | None:
    path = await in_thread(program.find_program)
    if not path or not program.can_start_at(address):
        return None
    remedies = await in_thread(lambda: program.start_remedies(path, address))
    detail = f"It is installed, but does not answer at {urlsplit(address).netloc}."
    return _problem(
        "ollama_stopped", "Ollama is not running", detail, [*remedies, _CONNECT_ANOTHER]
    )


async def _lacks_saved(address: str, model: str) -> Problem:
    title = f"Ollama does not have {model}"
    offer, room = catalogue.offer_named(model), await in_thread(machine.room_bytes)
    if offer and not catalogue.fits_disk(offer, room):
        detail, remedy = _disk_too_full(offer, room), _FREE_SPACE
    else:
        detail, remedy = "That is the model you chose.", _download_remedy(address, model, offer)
    return _problem("ollama_no_model", title, detail, [remedy, _CONNECT_ANOTHER])


async def _saved_has_no_tools(address: str, model: str) -> Problem:
    title = f"{model} cannot build games"
    for _, models in await find_local([Service("ollama", "Ollama", "ollama", address, False)]):
        if able := next((other.id for other in models if other.uses_tools), None):
            advice = Remedy(f"Connect {able}, which Ollama has and which can.")
            return _problem(
                "ollama_no_model", title, "It can talk, but cannot use the agent’s tools.", [advice]
            )
    return await _needs_download(address, title)


async def _needs_download(address: str, title: str) -> Problem:
    memory, room = await in_thread(lambda: (machine.memory_bytes(), machine.room_bytes()))
    offers = catalogue.offers_for(memory, await api.version_of(address))
    if offer := next((offer for offer in offers if catalogue.fits_disk(offer, room)), None):
        detail = "The agent needs a model that can use its tools."
        remedies = [_download_remedy(address, offer.name, offer), _CONNECT_ANOTHER]
    elif offers:
        detail = _disk_too_full(min(offers, key=lambda offer: offer.size), room)
        remedies = [_FREE_SPACE, _CONNECT_ANOTHER]
    elif catalogue.fits_memory(SMALLEST, memory):
        detail = "This Ollama is too old for the models that suit this computer."
        remedies = [Remedy(f"Update Ollama from {program.DOWNLOAD_PAGE}."), _CONNECT_ANOTHER]
    else:
        detail = (
            f"This computer has {(memory or 0) / GIB:.1f} GB of memory, which is too little: "
            f"the smallest model that the studio offers needs {SMALLEST.memory_gb} GB."
        )
        remedies = [_CONNECT]
    return _problem("ollama_no_model", title, detail, remedies)


def _disk_too_full(offer: ModelOffer, room: int | None) -> str:
    return (
        f"The disk is too full: {offer.name} needs {in_gb(offer.size + catalogue.SPARE_BYTES)} GB, "
        f"and {in_gb(room or 0)} GB is free."
    )


def _download_remedy(address: str, model: str, offer: ModelOffer | None) -> Remedy:
    size = (
        f"about {in_gb(offer.size)} GB, for computers with {offer.memory_gb} GB of memory or more"
        if offer
        else "which may be many GB"
    )
    return Remedy(
        f"Download {model}",
        action=lambda report: download(address, model, report, expected=offer.size if offer else 0),
        about=f"Ollama downloads {model}, {size}. You can stop, and carry on later.",
    )


async def _answers(provider: Provider, address: str) -> bool:
    return await (api.answers(address) if provider == "ollama" else api.answers(address, "/models"))


def _cleaned_if_local(service: Service) -> Service | None:
    try:
        address = clean_base_url(service.provider, service.base_url)
    except StudioError:
        return None
    return dataclasses.replace(service, base_url=address) if is_loopback(host_of(address)) else None


def _problem(code: str, title: str, detail: str, remedies: Sequence[Remedy]) -> Problem:
    return Problem("model", code, title, f"{detail} {STILL_WORKS}", tuple(remedies))
