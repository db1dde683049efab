import json

import pytest

from studio.runtimes.web.npm import install, packages_ready, plan_install, script_command
from studio.runtimes.web.project import read_project
from studio.sandbox import Overlay, ProcessSandbox
from tests.support.servers.registry import Registry


class Game:
    def __init__(self, folder):
        self.folder, self.progress, self.sandbox = folder, [], None

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps(content) if isinstance(content, dict) else content
            (self.folder / name).write_bytes(text.encode())

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    @property
    def project(self):
        return read_project(self.folder)

    @property
    def ready(self):
        return packages_ready(self.folder, self.project)

    async def plan(self, **options):
        return await plan_install(self.folder, self.project, **options)

    async def install(self, plan=None, **options):
        options.setdefault("on_progress", self.progress.append)
        return await install(self.sandbox, self.folder, plan or await self.plan(), **options)

    async def run(self, script, *arguments):
        argv, cwd, env, readable = script_command(self.folder, self.project, script, *arguments)
        overlay = Overlay(readable_roots=readable, offline=True)
        return await self.sandbox.run(argv, cwd=cwd, env=env, overlay=overlay)


@pytest.fixture
def files(tmp_path):
    """A game with no sandbox."""
    (tmp_path / "game").mkdir()
    return Game(tmp_path / "game")


@pytest.fixture
async def game(files):
    async with await ProcessSandbox.create(writable_roots=[files.folder]) as files.sandbox:
        yield files


@pytest.fixture
def registry(monkeypatch):
    with Registry() as registry:
        registry.use(monkeypatch)
        registry.add("dice", "1.0.0", {"index.js": "module.exports = 'six'"})
        yield registry
