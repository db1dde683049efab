"""The libraries that the studio is installed with, and the terms that each came with."""

import contextlib
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

_TERMS_FILE = re.compile(r"(?i)\.dist-info/(licenses/|licen[cs]e|copying|notice)")


class LicensedLibrary(NamedTuple):
    name: str
    version: str
    terms: str


def libraries() -> list[LicensedLibrary]:
    """List the studio's installed dependencies with their licences. Blocks."""
    found: dict[str, LicensedLibrary] = {}
    wanted = ["playpen-studio"]
    while wanted:
        with contextlib.suppress(metadata.PackageNotFoundError):  # It is for another system.
            package = metadata.distribution(wanted.pop())
            if (key := package.name.casefold()) not in found:
                found[key] = LicensedLibrary(package.name, package.version, terms_of(package))
                needs = (
                    each for each in package.requires or () if "extra" not in each.partition(";")[2]
                )
                wanted += [re.split(r"[^\w.-]", each)[0] for each in needs]
    listed = [found[key] for key in sorted(found) if key != "playpen-studio"]
    # Only an installer has this, beside its libraries. In a macOS app, "lib" is a link.
    notices = Path(sys.prefix, "lib").resolve().with_name("NOTICES.txt")
    if notices.is_file():
        listed.insert(0, LicensedLibrary("Qt, Python and the rest", "", notices.read_text("utf-8")))
    return listed


def terms_of(package: metadata.Distribution) -> str:
    """Return a package's licence names, followed by the texts that it came with."""
    fields = package.metadata
    named = [*fields.get_all("License-Expression", []), *fields.get_all("License", [])]
    kinds = (each for each in fields.get_all("Classifier", []) if each.startswith("License"))
    parts = named or [each.rpartition(" :: ")[2] for each in kinds]
    for path in package.files or ():
        if _TERMS_FILE.search(path.as_posix()):
            with contextlib.suppress(OSError):
                parts.append(path.read_binary().decode(errors="replace").strip())
    return "\n\n".join(parts) or "It came with no terms of its own."
