"""Builds the stand-in project of test_commands.py, whose every program says how it was called."""

import zipfile
from pathlib import Path

PROGRAM = """
import json, os, sys
def main():
    import tiny
    name = os.path.basename(sys.argv[0])
    print(json.dumps([name, sys.argv[1:], os.getcwd(), tiny.VERSION]))
    return 3 if name == os.environ.get("FAILING") else 0
"""


def write_wheel(folder: Path, name: str, version: str, files: dict[str, str], scripts: str) -> str:
    info = f"{name}-{version}.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\n"
        + "".join(f"{script} = studio:main\n" for script in scripts.split()),
        f"{info}/RECORD": "",
    }
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for inside, text in files.items():
            wheel.writestr(inside, text)
    return path.name


def build_editable(wheel_directory: str, *_: object, **__: object) -> str:
    return write_wheel(Path(wheel_directory), "game", "1", {"game.pth": str(Path.cwd())}, "studio")
