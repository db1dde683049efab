"""One text with the terms of everything that a bundle carries."""

import json
import re
from importlib import metadata
from pathlib import Path

from terminal import BootstrapError

from installers.plan import NAME, files_in, filled, put
from studio.base.licences import terms_of

# Those that files/NOTICES.txt names. The wheels that are under them come without their text.
_FULL_TEXTS = (
    *("LGPL-3.0", "GPL-3.0", "LGPL-2.1", "MPL-2.0", "Apache-2.0", "BSD-3-Clause", "BSD-2-Clause"),
    *("MIT", "ICU", "FTL", "IJG", "Libpng", "libtiff", "Zlib"),
)


def write(file: Path, site: Path, conda_packages: list[Path]) -> None:
    found = {each.name: each for each in metadata.distributions(path=[str(site)])}
    qt = next(each.version for name, each in found.items() if name.lower() == "pyside6")
    sections = [_of_conda_package(folder) for folder in conda_packages]
    sections += [
        (f"{name} {each.version}", terms_of(each)) for name, each in found.items() if name != NAME
    ]
    sections.sort(key=lambda section: section[0].casefold())
    sections.append(("Built into the libraries above", _built_in(site)))
    texts = Path(str(metadata.distribution("spdx").locate_file("spdx/data")))
    sections += [(name, (texts / f"{name}.txt").read_text("utf-8")) for name in _FULL_TEXTS]
    parts = [f"{'=' * 78}\n{title}\n{'=' * 78}\n\n{text.strip()}\n" for title, text in sections]
    put(file, "\n".join([filled("NOTICES.txt", QT=qt), *parts]))


def _of_conda_package(folder: Path) -> tuple[str, str]:
    about = json.loads((folder / "info/index.json").read_bytes())
    texts = [path.read_text("utf-8", "replace") for path in files_in(folder / "info/licenses")]
    if not (texts or about.get("license")):
        raise BootstrapError(f"The package {about['name']} names no licence, so it cannot ship.")
    return f"{about['name']} {about['version']}", "\n\n".join([about.get("license", ""), *texts])


def _built_in(site: Path) -> str:
    """List the code that is compiled into the wheels, from their bills of materials."""
    lines = set()
    for path in site.glob("*.dist-info/sboms/*.json"):
        if not re.search(r"pyside6|shiboken6", path.name):  # Those list only Qt's own modules.
            for part in json.loads(path.read_bytes()).get("components", ()):
                terms = [
                    each.get("expression") or each["license"].get("id") or each["license"]["name"]
                    for each in part.get("licenses", ())
                ]
                if terms:
                    lines.add(f"{part['name']} {part.get('version', '')}: {', '.join(terms)}")
    return "\n".join(sorted(lines))
