"""What holds for the starters that need packages. Nothing is installed here."""

import json
import re

import pytest

from studio.games.library.starters import starters

pytestmark = pytest.mark.parametrize("name", [s.name for s in starters() if s.needs_packages])


def test_versions_are_exact_and_vite_runs_the_game(game):
    manifest = json.loads((game / "package.json").read_bytes())
    versions = manifest["dependencies"] | manifest["devDependencies"]
    assert "vite" in versions
    assert [each for each in versions.values() if not re.fullmatch(r"\d+\.\d+\.\d+", each)] == []
    assert manifest["type"] == "module"
    assert manifest["scripts"] == {"dev": "vite", "build": "vite build"}
