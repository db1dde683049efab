"""Makes a creator's zip into a pack of the art library, and removes such a pack.

The zip passes the same scan as one that is dropped on a game, with the same limits.
"""

import asyncio
import posixpath
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from studio.art.credits import Credit
from studio.art.packs import BUILT_IN, ItemKind, NewItem, packs_folder, write_pack
from studio.base.errors import StudioError
from studio.base.text import one_line
from studio.files.game_files import decode
from studio.files.threads import in_thread, stop_if_canceled
from studio.pictures.slicing import Slice
from studio.pictures.worker import PictureWorker
from studio.workspace.assets import import_summary
from studio.workspace.assets.formats import ending_of
from studio.workspace.assets.import_scan import MAX_BYTES, MAX_FILES, ImportScan, IncomingFile
from studio.workspace.assets.import_write import UNREADABLE
from studio.workspace.assets.names import numbered, printable, web_safe

_KINDS: dict[str, ItemKind] = {
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "svg", "bmp"), "picture"),
    **dict.fromkeys(("ogg", "oga", "opus", "mp3", "wav", "flac"), "sound"),
    **dict.fromkeys(("ttf", "otf", "woff", "woff2"), "font"),
}
_LICENCE_FILE = re.compile(r"(?i)(^|/)(licen[sc]e|copying|credits|ofl)[^/]*\.txt$")
_LICENCES = r"CC0|CC[- ]BY(?:[- ](?:NC|SA|ND))*(?:[- ]\d\.\d)?|SIL Open Font License|MIT License"
_MAX_TEXT_BYTES, _MAX_TERMS = 2 << 20, 40_000


class AddedPack(NamedTuple):
    name: str
    text: str
    warnings: Sequence[str]


class _Atlas(NamedTuple):
    picture: IncomingFile
    boxes: dict[str, tuple[int, int, int, int]]


def pack_name(source: Path) -> str:
    name = re.sub(r"[_.]+", "-", web_safe(source.stem)).casefold()[:40].strip("-") or "pack"
    return f"my-{name}" if name in BUILT_IN else name


async def add_pack(source: Path, on_progress: Callable[[str], object]) -> AddedPack:
    """Add a zip or a folder as a pack, in place of one of its name. Raises StudioError."""
    title, folder, name = printable(source.stem), packs_folder(), pack_name(source)
    with ImportScan(folder, threading.Event()) as scan:
        on_progress("Looking through the files…")
        await in_thread(scan.look_through, [source])
        files = [each for each in scan.incoming if ending_of(each.path) in _KINDS]
        warnings = import_summary.warnings({}, scan.left_out)
        if not files:
            why = f"{printable(source.name)} has no pictures, sounds or fonts to add."
            raise StudioError(why, " ".join([*warnings, "Choose a zip that has some."]))
        credit = await in_thread(_credit, title, scan.incoming)
        on_progress("Cutting up sheets…")
        atlases = await in_thread(lambda: list(_atlases(scan.incoming)))
        sprites = await _cut(atlases, credit, warnings)
        on_progress("Adding the pack…")
        file = folder / f"{name}.pack"
        verb = "Replaced" if file.exists() else "Added"
        try:
            count = await in_thread(write_pack, file, title, _items(files, sprites, credit))
        except OSError as error:
            why = f"The pack could not be saved: {error.strerror}."
            raise StudioError(why, "Make room on the disk, and try again.") from None
    if not credit.terms:
        warnings.append("It has no licence file. Make sure that you may use its art in your games.")
    return AddedPack(name, f"{verb} {title}, with {count:,} item{'s' * (count != 1)}.", warnings)


def remove_pack(name: str) -> None:
    """Remove a creator's pack. What games took from it stays in them."""
    try:
        (packs_folder() / f"{name}.pack").unlink(missing_ok=True)
    except OSError as error:
        why = f"The pack could not be removed: {error.strerror}."
        raise StudioError(why, "Close any other window of the studio, and try again.") from None


def _credit(title: str, files: Sequence[IncomingFile]) -> Credit:
    licences = [f for f in files if _LICENCE_FILE.search(f.path) and f.size <= _MAX_TEXT_BYTES]
    terms = "\n\n".join(dict.fromkeys(decode(_read(each)).strip() for each in licences))[
        :_MAX_TERMS
    ]
    author = re.search(r"(?i)\b(?:created|distributed|made) by:? +(.{1,100})", terms)
    named = ", ".join(dict.fromkeys(re.findall(rf"\b(?:{_LICENCES})\b", terms)))
    licence = named or ("See its terms" if terms else "Unknown")
    return Credit(title, one_line(author[1]) if author else "", licence, terms=terms)


def _atlases(files: Sequence[IncomingFile]) -> Iterator[_Atlas]:
    """Read each XML atlas, without the sprites that the zip also has as files."""
    by_path = {each.path.casefold(): each for each in files}
    known = {_stem(each.path).casefold() for each in files if ending_of(each.path) == "png"}
    for file in files:
        if ending_of(file.path) != "xml" or file.size > _MAX_TEXT_BYTES:
            continue
        try:
            root = ElementTree.fromstring(decode(_read(file)).strip())
            boxes = {
                _stem(web_safe(each.attrib["name"].replace("/", "-"))): _box(each)
                for each in root.iter("SubTexture")
            }
        except (ElementTree.ParseError, KeyError, ValueError):
            continue  # It is XML of another kind.
        # The name inside the file is often out of date.
        named = posixpath.join(posixpath.dirname(file.path), root.get("imagePath", ""))
        picture = by_path.get(f"{file.path[:-4]}.png".casefold()) or by_path.get(named.casefold())
        boxes = {name: box for name, box in boxes.items() if name.casefold() not in known}
        if picture and boxes:
            known.update(map(str.casefold, boxes))
            yield _Atlas(picture, boxes)


def _box(sprite: ElementTree.Element) -> tuple[int, int, int, int]:
    x, y, width, height = (int(sprite.attrib[key]) for key in ("x", "y", "width", "height"))
    return x, y, width, height


async def _cut(atlases: Sequence[_Atlas], credit: Credit, warnings: list[str]) -> list[NewItem]:
    sprites: list[NewItem] = []
    too_much = StudioError(
        f"Its sheets hold over {MAX_FILES:,} sprites or {MAX_BYTES >> 30} GB.",
        "Nothing was added. Split it into smaller zips.",
        code="too_much",
    )
    if sum(len(atlas.boxes) for atlas in atlases) > MAX_FILES:
        raise too_much
    async with PictureWorker() as worker:
        for picture, boxes in atlases:
            job = Slice(await asyncio.to_thread(_read, picture), list(boxes.values()))
            try:
                cut = zip(boxes, await worker.run(job), strict=False)
            except StudioError as error:
                warnings.append(f"{printable(picture.given_name)} was not cut up. {error}")
                continue
            words = _keywords(picture.path)
            sprites += [
                NewItem(n, "picture", "png", data, credit, words) for n, data in cut if data
            ]
            if sum(len(each.data) for each in sprites) > MAX_BYTES:
                raise too_much
    return sprites


def _items(
    files: Sequence[IncomingFile], sprites: Sequence[NewItem], credit: Credit
) -> Iterator[NewItem]:
    """Yield the files and then the sprites, each under a name of its own."""
    taken: set[str] = set()

    def named(item: NewItem, folder: str = "") -> NewItem:
        wanted = f"{folder}-{item.name}" if folder and item.name.casefold() in taken else item.name
        name = next(n[:-1] for n in numbered(f"{wanted}.") if n[:-1].casefold() not in taken)
        taken.add(name.casefold())
        return item._replace(name=name)

    for file in files:
        stop_if_canceled()
        ending, folder = ending_of(file.path), posixpath.dirname(file.path)
        words = _keywords(folder)
        item = NewItem(_stem(file.path), _KINDS[ending], ending, _read(file), credit, words)
        yield named(item, posixpath.basename(folder))
    yield from map(named, sprites)


def _keywords(path: str) -> str:
    """Take the words of a path below the pack's own folder, which every item shares."""
    return path.partition("/")[2]


def _stem(path: str) -> str:
    name = posixpath.basename(path)
    return name.rpartition(".")[0] if ending_of(name) in _KINDS else name


def _read(file: IncomingFile) -> bytes:
    try:
        with file.open() as opened:
            return opened.read(file.size)
    except UNREADABLE:
        why = f"{printable(file.given_name)} could not be read, so nothing was added."
        raise StudioError(why, "The zip may be damaged. Download it again.") from None
