"""Media types by file name. The system's own table differs between machines, so it is not used."""

# No type names a charset, so that a page's own <meta charset> decides.
_ENDINGS = {
    "application/gzip": "gz",
    "application/json": "json map tmj tsj ldtk",
    "application/manifest+json": "webmanifest",
    "application/wasm": "wasm",
    "application/xhtml+xml": "xhtml",
    "application/xml": "xml tmx",
    "application/zip": "zip",
    "audio/aac": "aac",
    "audio/flac": "flac",
    "audio/midi": "mid midi",
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg oga opus",
    "audio/wav": "wav",
    "audio/webm": "weba",
    "font/otf": "otf",
    "font/ttf": "ttf",
    "font/woff": "woff",
    "font/woff2": "woff2",
    "image/apng": "apng",
    "image/avif": "avif",
    "image/bmp": "bmp",
    "image/gif": "gif",
    "image/jpeg": "jpg jpeg",
    "image/ktx2": "ktx2",
    "image/png": "png",
    "image/svg+xml": "svg",
    "image/webp": "webp",
    "image/x-icon": "ico cur",
    "model/gltf+json": "gltf",
    "model/gltf-binary": "glb",
    "text/css": "css",
    "text/csv": "csv",
    "text/html": "html htm",
    "text/javascript": "js mjs cjs",
    "text/plain": "txt md glsl vert frag wgsl obj mtl fnt atlas",
    "text/vtt": "vtt",
    "video/mp4": "mp4 m4v",
    "video/ogg": "ogv",
    "video/webm": "webm",
}
_TYPES = {ending: kind for kind, endings in _ENDINGS.items() for ending in endings.split()}


def media_type(name: str) -> str:
    _, dot, ending = name.lower().rpartition(".")
    return _TYPES[ending] if dot and ending in _TYPES else "application/octet-stream"
