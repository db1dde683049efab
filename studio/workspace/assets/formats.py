"""Which files are assets, and which of them a runtime cannot use."""

import re

from studio.runtimes.assets import AssetFormats, AssetKind

_COMMON: dict[AssetKind, str] = {
    "picture": "png apng jpg jpeg gif webp avif svg bmp ico",
    "sound": "ogg oga opus mp3 wav flac weba",
    "font": "ttf otf woff woff2",
    "video": "webm mp4 m4v",
    # What comes with art: atlases, maps, models and licences.
    "data": "json xml txt csv atlas fnt tmx tmj tsj ldtk glb gltf bin obj mtl fbx ktx2 hdr vtt",
}
# What a runtime cannot use unless it says so: each ending, with the name that people know it by.
_SPECIAL: dict[AssetKind, str] = {
    "picture": "psd:Photoshop psb:Photoshop ai:Illustrator ase:Aseprite aseprite:Aseprite xcf:GIMP "
    "kra:Krita tif:TIFF tiff:TIFF heic:HEIC heif:HEIC tga:TGA jxl:JPEG_XL jp2:JPEG_2000 exr:EXR "
    "pcx:PCX qoi:QOI eps:EPS",
    "sound": "m4a:AAC aac:AAC aif:AIFF aiff:AIFF aifc:AIFF mid:MIDI midi:MIDI wma:WMA caf:CAF "
    "mp2:MP2 ac3:AC-3 xm:tracker s3m:tracker",
    "font": "eot:EOT fon:Windows_bitmap pfb:PostScript",
    "video": "mov:QuickTime avi:AVI wmv:WMV flv:Flash ogv:Theora",
}
# A file's ending may be wrong about it.
_STARTS = (
    ("Photoshop", rb"8BPS"),
    ("TIFF", rb"II\*\0|MM\0\*"),
    ("HEIC", rb"....ftyphe[iv][cx]"),
    ("AIFF", rb"FORM....AIF[FC]"),
    ("MIDI", rb"MThd"),
    ("AAC", rb"\xff[\xf1\xf9]"),
    ("ADPCM WAV", rb"RIFF....WAVE.{0,1000}?fmt ....[\x02\x11]\0"),
    ("64-bit WAV", rb"RIFF....WAVE.{0,1000}?fmt .{18}\x40\0"),
)
# The first entry of each track's table of codecs, in an MP4.
_MP4_CODEC = re.compile(rb"stsd\0{7}.{5}(....)", re.DOTALL)
_MP4_CODECS = {b"avc1": "H.264", b"avc3": "H.264", b"hvc1": "HEVC", b"hev1": "HEVC"} | {
    b"mp4a": "AAC",
    b"alac": "Apple Lossless",
    b"mp4v": "MPEG-4",
}

_NAMED = {
    ending: (kind, name.replace("_", " "))
    for kind, entries in _SPECIAL.items()
    for ending, name in (entry.split(":") for entry in entries.split())
}
_KINDS = {ending: kind for kind, endings in _COMMON.items() for ending in endings.split()} | {
    ending: kind for ending, (kind, _) in _NAMED.items()
}


def ending_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def kind_of(name: str) -> AssetKind | None:
    """Tell an asset's kind by its ending. Return None for what is no asset, such as code."""
    return _KINDS.get(ending_of(name))


def unusable_format(formats: AssetFormats, name: str, head: bytes = b"", tail: bytes = b"") -> str:
    """Return the name of the file's format if the runtime cannot use it, and otherwise ""."""
    special = _special_format(name, head, tail) if kind_of(name) in formats.instead else ""
    return "" if special in formats.also_usable else special


def advice(formats: AssetFormats, name: str, unusable: str) -> str:
    kind = kind_of(name) or "picture"
    verb = "show" if kind in ("picture", "font") else "play"
    return f"The game cannot {verb} {unusable} files. Save it as {formats.instead[kind]} instead."


def _special_format(name: str, head: bytes, tail: bytes) -> str:
    if head[4:8] == b"ftyp" and (codecs := _MP4_CODEC.findall(head + tail)):
        return next((known for codec, known in _MP4_CODECS.items() if codec in codecs), "")
    by_content = (known for known, start in _STARTS if re.match(start, head, re.DOTALL))
    return next(by_content, "") or _NAMED.get(ending_of(name), ("", ""))[1]
