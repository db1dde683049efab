"""Reads compile errors out of what Vite, webpack and Parcel say. Any shape may arrive."""

import html
import re
from typing import Any

from studio.base.rate_limit import MAX_DISTINCT
from studio.base.records.playtest import GameError
from studio.base.text import MAX_TEXT, clip, json_object
from studio.runtimes.web.preview.dev_site.file_names import FileNames

_COLOURS = re.compile(r"\x1b\[[0-9;]{0,20}m")
_DRAWING = re.compile(r"[\u2500-\u257f]+")  # The boxes around quoted code.
_PLACE = re.compile(r"(?<![^\s\[(])([^\s\[(:]{1,300}\.\w{1,6})[:(](\d{1,9})[:,]\d")
_LINE = re.compile(r"\d{1,9}")
_PARCEL_PAGE = re.compile(r"(.*?)</h2>(?:.{0,200}?\?file=[^>]*>([^<]*))?", re.S)
_MARKUP = re.compile(r"<(style|script)\b.*?(</\1>|$)|<[^<>]*>", re.S)


def faults_in_message(message: dict[str, Any], file_names: FileNames) -> list[GameError]:
    if message.get("type") == "errors":
        return [_of_webpack(each, file_names) for each in _list(message, "data")]
    if message.get("type") != "error":
        return []
    if "diagnostics" in message:
        return [_of_parcel(each, file_names) for each in _list(message, "diagnostics", "ansi")]
    return [_of_vite(message.get("err") or message.get("error") or message.get("data"), file_names)]


def fault_in_response(status: int, body: str, file: str, file_names: FileNames) -> GameError:
    """Read the error on an error page. It equals the socket's, so that it is listed once."""
    if error := json_object(body.partition("const error = ")[2].partition("\n")[0]):
        return _of_vite(error, file_names)
    if found := _PARCEL_PAGE.match(body.partition('class="error-message">')[2][: 4 * MAX_TEXT]):
        frames = [{"location": html.unescape(found[2] or "")}]
        return _of_parcel({"message": _unmarked(found[1], ""), "frames": frames}, file_names)
    said = _plain(_unmarked(body, " "))
    return GameError(clip(f"The dev server answered {status}. {said}".strip()), file, 0)


def _of_vite(error: object, file_names: FileNames) -> GameError:
    text = _plain(error if isinstance(error, str) else _at(error, "message"))
    place = _PLACE.search(text)  # Newer versions give the line only in the text.
    file = _at(error, "loc", "file") or _at(error, "id") or (place and place[1])
    return _fault(text, file, _at(error, "loc", "line") or (place and place[2]), file_names)


def _of_webpack(error: object, file_names: FileNames) -> GameError:
    text = _plain(error if isinstance(error, str) else _at(error, "message"))
    place = _PLACE.search(text)
    file = _at(error, "moduleName") or _at(error, "file") or (place and place[1])
    return _fault(text, file, _at(error, "loc") or (place and place[2]), file_names)


def _of_parcel(error: object, file_names: FileNames) -> GameError:
    frames = _list(error, "frames")
    place = re.fullmatch(r"(.*):(\d+):\d+", _plain(_at(frames[0], "location")) if frames else "")
    return _fault(_plain(_at(error, "message")), place and place[1], place and place[2], file_names)


def _fault(text: str, file: object, line: object, file_names: FileNames) -> GameError:
    number = _LINE.match(str(line))
    name = file_names.of_module(_plain(file))
    return GameError(text or "The game does not compile.", name, int(number[0]) if number else 0)


def _plain(text: object) -> str:
    if not isinstance(text, str):
        return ""
    bare = _DRAWING.sub("", _COLOURS.sub("", text[: 4 * MAX_TEXT]))
    return clip(" ".join(bare.split())).encode(errors="replace").decode()


def _unmarked(page: str, gap: str) -> str:
    return html.unescape(_MARKUP.sub(gap, page))


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _list(value: object, *keys: str) -> list[object]:
    found = _at(value, *keys)
    return found[:MAX_DISTINCT] if isinstance(found, list) else []
