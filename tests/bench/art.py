"""A search of the real art library, beside `difflib` on the same names.

    .venv/bin/python -m tests.bench.art

It downloads the library into a temporary folder. Exits 1 if a search takes 100 ms or more.
"""

import asyncio
import difflib
import os
import sys
import tempfile

from studio.art import packs
from studio.art.install import install_library
from studio.art.search import search
from studio.pictures.contact_sheet import Cell, ContactSheet
from studio.pictures.worker import run_job
from tests.bench.measuring import medians, timed

AIM = 0.1
SEVERAL = ["snails", "gold coin", "wizard", "stone tower", "enemy monster", "title font"]


def find(queries, *, is_first):
    if is_first:
        packs._read.cache_clear()
    return [search(packs.load_packs(), query, 8) for query in queries]


async def main():
    await install_library(lambda *_: None)
    names = [item.name for pack in packs.load_packs() for item in pack.header.items]
    slowest = 0
    for work, queries, is_first in (
        ("One search", ["gold coin"], False),
        ("The first, with loading the packs", ["gold coin"], True),
        ("Six searches in one call", SEVERAL, False),
    ):
        took = await medians(
            9,
            ours=timed(lambda queries=queries, is_first=is_first: find(queries, is_first=is_first)),
            peer=timed(
                lambda queries=queries: [difflib.get_close_matches(q, names, 8) for q in queries]
            ),
        )
        print(f"{work}: {took['ours'] * 1000:.1f} ms; difflib {took['peer'] * 1000:.1f} ms")
        slowest = max(slowest, took["ours"])
    found = find(SEVERAL, is_first=False)
    job = ContactSheet(
        [[Cell(a.read(), a.id, a.item.kind == "font") for a in row] for row in found]
    )
    took = await medians(5, ours=timed(lambda: run_job(job)))
    print(f"Their sheet, with starting its sandbox: {took['ours'] * 1000:.0f} ms")
    return slowest >= AIM


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["STUDIO_HOME"] = home
        sys.exit(asyncio.run(main()))
