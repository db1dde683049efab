"""A package registry of the tests' own, on loopback, and the way to this machine's real one."""

import atexit
import base64
import functools
import gzip
import hashlib
import io
import json
import os
import pwd
import subprocess
import tarfile
import tempfile
from urllib.parse import unquote

from tests.support.servers.sites import Site, _Handler


class _RegistryHandler(_Handler):
    def do_GET(self):
        path = unquote(self.path.partition("?")[0])
        self.server.requests.append((path, self.headers))
        if path in self.server.files:
            self._answer([self.server.files[path]])
        else:
            self.send_error(404)

    def do_CONNECT(self):
        self.send_error(405)

    do_POST = do_CONNECT


class Registry(Site):
    """An npm registry on loopback.

    `with Registry() as registry:`, then `registry.use(monkeypatch)` and `registry.add(...)`.
    `requests` holds (path, headers) pairs.
    """

    def __init__(self, address="127.0.0.2"):
        super().__init__(address)
        self.RequestHandlerClass = _RegistryHandler
        self._versions = {}

    def use(self, monkeypatch):
        """Make it the user's registry, for this process and its children."""
        monkeypatch.setenv("npm_config_registry", self.url)

    def add(self, name, version, files=None, **manifest):
        """Publish a version, which becomes the latest, and return the address of its tarball."""
        manifest = {"name": name, "version": version, **manifest}
        data = _tarball({"package.json": json.dumps(manifest), **(files or {})})
        path = f"{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        dist = {
            "tarball": self.url + path,
            "shasum": hashlib.sha1(data).hexdigest(),
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode(),
        }
        versions = self._versions.setdefault(name, {})
        versions[version] = {**manifest, "dist": dist}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        listing["time"] = dict.fromkeys(versions, "2020-01-01T00:00:00.000Z")
        self.files.update({f"/{path}": data, f"/{name}": json.dumps(listing).encode()})
        return dist["tarball"]


def _tarball(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(data), 0o755
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), mtime=0)


def use_real_registry(monkeypatch):
    """Show the product the registry of this machine's user, although HOME is a test's."""
    for name, value in _real_settings().items():
        monkeypatch.setenv(f"npm_config_{name}", value)
    if certificates := _AT_START.get("NODE_EXTRA_CA_CERTS"):
        monkeypatch.setenv("NODE_EXTRA_CA_CERTS", certificates)


def use_npm(monkeypatch, major):
    """Put that npm first on PATH. One that this machine lacks comes from its real registry."""
    if folder := _fetched_npm(major):
        monkeypatch.setenv("PATH", f"{folder.name}/bin:{os.environ['PATH']}")


_AT_START = dict(os.environ)


def _real_npm(*arguments):
    env = {**_AT_START, "HOME": pwd.getpwuid(os.getuid()).pw_dir}
    asked = ["npm", *arguments, "--logs-max=0"]
    return subprocess.run(
        asked, env=env, cwd="/", capture_output=True, text=True, check=True
    ).stdout


@functools.cache
def _fetched_npm(major):
    if _real_npm("--version").startswith(f"{major}."):
        return None
    folder = tempfile.TemporaryDirectory(prefix="npm-")
    atexit.register(folder.cleanup)
    _real_npm("install", f"--prefix={folder.name}", "--no-audit", f"npm@{major}")
    os.symlink("node_modules/.bin", f"{folder.name}/bin")  # A sandbox ignores that folder on PATH.
    return folder


@functools.cache
def _real_settings():
    answer = _real_npm("config", "get", "registry", "cafile")
    pairs = (line.partition("=") for line in answer.splitlines())
    return {name: value for name, _, value in pairs if value != "null"}
