"""`studio sites`: lists, allows and blocks the sites that a game's page may load from."""

import argparse
import contextlib
import json

from studio.base.errors import StudioError
from studio.games.access.sites import site_of
from studio.games.library import Library


def run(arguments: argparse.Namespace) -> int:
    allow, block = ([*map(_site, typed)] for typed in (arguments.allow, arguments.block))
    with contextlib.closing(Library()) as library:
        permits = library.permits(library.open(arguments.folder))
        for site in allow:
            permits.give("page_site", site)
        for site in block:
            permits.take_back("page_site", site)
        sites = permits.of("page_site")
    print(json.dumps(sites) if arguments.json else "\n".join(sites) or "No site is allowed.")
    return 0


def _site(typed: str) -> str:
    text = typed.strip()
    site = site_of(text if "://" in text else f"https://{text}")
    if site is None:
        raise StudioError(
            f"{typed!r:.80} is not a site that a game may load from.",
            "Give a public name, such as cdn.example.com.",
            code="bad_site",
        )
    return site
