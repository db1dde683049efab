"""The wheel holds every shipped file, and works far from the checkout."""

import subprocess
import sys
import sysconfig
import zipfile

from installers.bundle import build_wheel
from installers.plan import CHECKOUT, files_in


def test_the_wheel_holds_every_shipped_file_and_works_outside_the_checkout(tmp_path):
    wheel = zipfile.ZipFile(build_wheel(CHECKOUT, tmp_path))
    shipped = {
        above + path.relative_to(CHECKOUT).as_posix(): path
        for folder, above in (
            ("studio", ""),
            ("resources", "studio/"),
            ("docs", "studio/resources/"),
        )
        for path in files_in(CHECKOUT / folder)
        if "__pycache__" not in path.parts and (folder, path.suffix) != ("docs", ".png")
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == set(shipped)
    assert wheel.getinfo("studio/sandbox/macos/bin/mktemp").external_attr >> 16 & 0o100
    (scripts,) = (name for name in wheel.namelist() if name.endswith("/entry_points.txt"))
    assert b"studio = studio.__main__:main" in wheel.read(scripts)

    site, game = tmp_path / "site", tmp_path / "game"
    wheel.extractall(site)
    # Without `site`, nothing reads the .pth file that leads from .venv to the checkout.
    paths = [str(site), sysconfig.get_path("purelib")]
    start = f"import sys; sys.path += {paths!r}; from studio.__main__ import main; sys.exit(main())"

    def studio(*arguments):
        command = [sys.executable, "-IS", "-c", start, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    studio("new", game)
    page = studio("exec", "-C", game, "--", "cat", "index.html")
    assert "<script" in page
    assert list(site.glob("studio/base/__pycache__/resources.*"))
