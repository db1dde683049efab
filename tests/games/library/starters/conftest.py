"""Assembles a starter as a new game would be, and runs scripts against it in Node."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from studio.games.library.create import create_named
from studio.games.library.starters import find_starter
from tests.support.paths import CHECKOUT

HERE = Path(__file__).parent
PRELUDE = """
import "./scripts/files.js";
import { settings } from "./settings.js";
const report = (value) => console.log(JSON.stringify(value));
"""
# Each is added if the starter has the file.
IMPORTS = {
    "levels.js": 'import { levels } from "./levels.js";',
    "rules.js": """import { newGame } from "./rules.js";
        import { play, seconds } from "./scripts/play.js";""",
}


@pytest.fixture
def starters() -> Path:
    return CHECKOUT / "resources" / "starters"


@pytest.fixture
def game(name: str, tmp_path: Path) -> Path:
    """The folder of a new game made from the starter `name`."""
    return create_named(tmp_path, name, find_starter(name))


@pytest.fixture
def run(game: Path) -> Callable[[str], Any]:
    """A function that runs JavaScript after PRELUDE and returns what it passes to `report`."""
    shutil.copytree(HERE / "scripts", game / "scripts")
    (game / "package.json").write_text('{"type": "module"}')

    def run_script(script: str, *, in_page: bool = False) -> Any:
        page = 'import { record, recorded, tweak } from "./scripts/page.js";' * in_page
        imports = "".join(line for file, line in IMPORTS.items() if (game / file).exists())
        (game / "check.js").write_text(page + PRELUDE + imports + script, encoding="utf-8")
        result = subprocess.run(
            ["node", "check.js"], cwd=game, capture_output=True, encoding="utf-8", timeout=60
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run_script
