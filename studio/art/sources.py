"""Makes the library's packs from the npm packages that resources/art.toml pins."""

import io
import re
import tarfile
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from studio.art.credits import Credit
from studio.art.packs import ItemKind, NewItem, write_pack
from studio.base.resources import resource
from studio.files.threads import stop_if_canceled
from studio.games.library.starter_packages import package_folder
from studio.npm.download import Pin

SVG_SIDE = 256  # What a game that makes a texture of it gets.

_WITH_TEXT = ("MIT", "Apache-2.0")  # The Creative Commons licences ask only for their address.
_CC = "https://creativecommons.org/licenses/by/{}/"
# Five more skin tones of every person, and the flags of the world, would bury all else.
_LEFT_OUT = re.compile(r"1f3f[b-f]|1f1[ef][0-9a-f]|e007f")
_LAST_GROUPS = ("Objects", "People & Body", "Smileys & Emotion", "Symbols", "Flags")


class IconSet(Struct):
    package: str
    title: str
    author: str = ""


class Font(Struct):
    weight: int
    keywords: str


class Sources(Struct):
    keywords: str
    licences: str
    icon_sets: dict[str, IconSet]
    fonts: dict[str, Font]
    synonyms: dict[str, str]
    """Words of games that the packages lack, each with the emoji that it should find."""
    packages: dict[str, Pin]
    starter_files: dict[str, list[str]]
    """The paths that the starters need of each package."""

    @property
    def size(self) -> int:
        return sum(pin.size for pin in self.packages.values())


def read_sources() -> Sources:
    return msgspec.convert(tomllib.loads(resource("art.toml").read_text("utf-8")), Sources)


def build_packs(sources: Sources, tarballs: Mapping[str, bytes], folder: Path) -> int:
    """Write every pack of the library into `folder`, and count the items. Blocks."""
    emoji = _json(_unpack(tarballs[sources.keywords], r"dist/emoji-en-US\.json"))
    keywords = {_code_of(text): " ".join(said) for text, said in emoji.items()}
    for word, things in sources.synonyms.items():
        for code in map(_code_of, things.split()):
            keywords[code] = f"{keywords.get(code, '')} {word}"
    texts = _unpack(tarballs[sources.licences], rf"licenses/({'|'.join(_WITH_TEXT)})\.json")
    count = 0
    for name, icons in sources.icon_sets.items():
        files = _unpack(tarballs[icons.package], r"\w+\.json")
        items = _icons(files, _credit(files, icons, texts), keywords)
        count += write_pack(folder / f"{name}.pack", icons.title, items)
    fonts = (_font(tarballs[package], font) for package, font in sources.fonts.items())
    return count + write_pack(folder / "font.pack", "Fonts", fonts)


def unpack_starter_files(sources: Sources, tarballs: Mapping[str, bytes], folder: Path) -> None:
    """Write what the starters need of their packages into `folder`. Blocks."""
    for package, paths in sources.starter_files.items():
        top = package_folder(folder, package, sources.packages[package].version)
        for path, data in _unpack(tarballs[package], "|".join(map(re.escape, paths))).items():
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_bytes(data)


def _credit(files: Mapping[str, bytes], icons: IconSet, texts: Mapping[str, bytes]) -> Credit:
    info = _json(files, "info.json")
    author, licence, terms = icons.author or info["author"]["name"], info["license"]["spdx"], ""
    if licence in _WITH_TEXT:
        terms = _json(texts, f"licenses/{licence}.json")["licenseText"]
        terms = terms.replace("<year> <copyright holders>", author)
    else:
        licence += f" ({_CC.format(licence.removeprefix('CC-BY-'))})"
    return Credit(info["name"], author, licence, info["author"]["url"], terms)


def _icons(
    files: Mapping[str, bytes], credit: Credit, keywords: Mapping[str, str]
) -> Iterator[NewItem]:
    """Make an SVG file of each drawing of a set in Iconify's format."""
    whole, is_colour = _json(files, "icons.json"), _json(files, "info.json")["palette"]
    codes = {name: code for code, name in _json(files, "chars.json").items()}
    groups = _json(files, "metadata.json").get("categories", {})
    group_of = {name: group for group, names in groups.items() for name in names}
    aliases: dict[str, list[str]] = {}
    for alias, about in whole.get("aliases", {}).items():
        if about.keys() == {"parent"}:  # Any other is a mirrored or turned copy.
            aliases.setdefault(about["parent"], []).append(alias)

    def place(name: str) -> int:
        """Put creatures, food and places first, for whoever browses."""
        group = group_of.get(name, _LAST_GROUPS[-1])
        return _LAST_GROUPS.index(group) if group in _LAST_GROUPS else -1 - ("Animals" in group)

    for name in sorted(whole["icons"], key=place):
        stop_if_canceled()
        icon, code = whole["icons"][name], codes.get(name, "")
        if icon.get("hidden") or _LEFT_OUT.search(code):
            continue
        box = [icon.get(side, whole.get(side, 0)) for side in ("left", "top", "width", "height")]
        width, height = (round(SVG_SIDE * side / max(box[2:])) for side in box[2:])
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{width}" height="{height}" viewBox="{" ".join(map(str, box))}">'
            f"{icon['body']}</svg>\n"
        )
        said = [keywords.get(_code(code.split("-")), ""), *aliases.get(name, ())]
        kind: ItemKind = "picture" if is_colour else "icon"
        yield NewItem(name, kind, "svg", svg.encode(), credit, " ".join(said))


def _font(tarball: bytes, font: Font) -> NewItem:
    files = _unpack(tarball, rf"LICENSE|metadata\.json|files/.*-latin-{font.weight}-normal\.woff2")
    about = _json(files, "metadata.json")
    data = files[f"files/{about['id']}-latin-{font.weight}-normal.woff2"]
    notice, licence = " ".join(about["license"]["attribution"].split()), about["license"]["type"]
    credit = Credit(about["family"], notice, licence, about["source"], files["LICENSE"].decode())
    return NewItem(about["id"], "font", "woff2", data, credit, font.keywords)


def _code(points: Iterable[str]) -> str:
    """Spell an emoji's code points one way: without the mark that only asks for colour."""
    return "-".join(point.lstrip("0") for point in points if point != "fe0f")


def _code_of(emoji: str) -> str:
    return _code(f"{ord(letter):x}" for letter in emoji)


def _unpack(tarball: bytes, wanted: str) -> dict[str, bytes]:
    """Read the files whose paths match, from a tarball whose hash has been checked."""
    with tarfile.open(fileobj=io.BytesIO(tarball), mode="r|gz") as archive:
        return {
            name: file.read()
            for member in archive
            if re.fullmatch(wanted, name := member.name.partition("/")[2])
            and (file := archive.extractfile(member))
        }


def _json(files: Mapping[str, bytes], name: str = "") -> Any:
    return msgspec.json.decode(files[name or next(iter(files))])
