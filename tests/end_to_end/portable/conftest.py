"""These tests run on Linux, macOS and Windows alike, and need no sandbox.

On Linux they take the paths that Windows takes, as far as Linux has the calls for them.
"""

import pytest

from studio.files import folder, names, visible_files
from studio.sandbox.proxy import socket_wait


@pytest.fixture(autouse=True)
def without_linux(monkeypatch):
    monkeypatch.setattr(names, "WINDOWS_RULES", True)
    if socket_wait.LINUX_SOCKETS:
        monkeypatch.setattr(folder, "HOLDS_FOLDERS", False)
        monkeypatch.setattr(visible_files, "WALKS_BY_DESCRIPTOR", False)
        monkeypatch.setattr(socket_wait, "LINUX_SOCKETS", False)
        monkeypatch.setattr(socket_wait, "HAS_POLL", False)


@pytest.fixture
def game(tmp_path):
    (tmp_path / "jeu é 狐").mkdir()
    return (tmp_path / "jeu é 狐").resolve()
