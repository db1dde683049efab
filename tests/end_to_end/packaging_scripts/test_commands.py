"""The real scripts, venv and pip, on a tiny project whose packages lie in a local folder."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

import pip
import pytest

from tests.end_to_end.packaging_scripts import tiny_backend
from tests.support.paths import CHECKOUT

PACKAGING = CHECKOUT / "packaging"
INSTALLING = "Installing the studio's Python packages"


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.outside = folder
        self.root = folder / "my checkout"
        shutil.copytree(PACKAGING, self.root / "packaging")
        shutil.copy(tiny_backend.__file__, self.root)
        (self.root / "studio").mkdir()
        (self.root / "studio/__init__.py").write_text(tiny_backend.PROGRAM)
        (self.root / "pyproject.toml").write_text(
            '[build-system]\nrequires = []\nbuild-backend = "tiny_backend"\nbackend-path = ["."]'
        )
        for version in "12":
            tiny_backend.write_wheel(folder, "tiny", version, {"tiny.py": f"VERSION={version}"}, "")
        tiny_backend.write_wheel(folder, "tools", "1", {}, "ruff mypy lint-imports pytest")
        self.lock("1")
        # The only program on PATH is a package manager that fails, which must stop nothing.
        (folder / "dnf").write_text("#!/bin/sh\necho no network; exit 1")
        (folder / "dnf").chmod(0o755)

    def lock(self, version: str) -> None:
        (self.root / "packaging/run.lock").write_text(f"tiny=={version}")
        (self.root / "packaging/test.lock").write_text(f"tiny=={version}\ntools==1")

    def borrow_pip(self) -> None:
        """Make an empty .venv with the tests' own pip, as installing one takes many seconds."""
        venv.create(folder := self.root / ".venv", symlinks=True)
        [site] = folder.glob("lib/*/site-packages")
        (site / "pip").symlink_to(Path(pip.__file__).parent)
        (folder / "bin/pip").write_text(f"#!{folder}/bin/python\n")

    def borrow_pip_from_now_on(self) -> None:
        """Have a new .venv get the tests' own pip too, once ensurepip has been seen to work."""
        link = "import sys, sysconfig, os; site = sysconfig.get_path('purelib'); "
        link += f"os.symlink({os.path.dirname(pip.__file__)!r}, site + '/pip')"
        script = self.root / "packaging/python_packages.py"
        before, after = script.read_text().split('"-m", "ensurepip", "--default-pip"')
        script.write_text(f'{before}"-c", {link!r}{after}')

    def start(self, job: str, *arguments: str, failing: str = "") -> subprocess.Popen[str]:
        environment = {
            "PATH": str(self.outside),
            "HOME": os.environ["HOME"],
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self.outside.as_uri(),
            "FAILING": failing,
        }
        return subprocess.Popen(
            [sys.executable, self.root / "packaging" / job, *arguments],
            cwd=self.outside,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def finish(process: subprocess.Popen[str]) -> tuple[int, list[Any], str]:
    """Wait, and return the exit status, what each program said of its call, and stderr."""
    out, err = process.communicate()
    calls = [json.loads(line) for line in out.splitlines() if not line.startswith("== ")]
    return process.returncode, calls, err


@pytest.mark.full
def test_run_installs_once_and_mends_a_changed_lock_a_failure_and_a_move(tmp_path: Path) -> None:
    checkout = Checkout(tmp_path)
    checkout.borrow_pip()  # The failed install leaves .venv unsound, so the next call makes one.
    checkout.lock("404")
    status, calls, err = finish(checkout.start("run"))
    assert (status, calls) == (1, [])
    assert "run this again" in err
    assert "Traceback" not in err

    checkout.lock("1")
    both = [checkout.start("run", "make", "a b", "--json") for _ in range(2)]
    results = [finish(process) for process in both]
    for status, calls, _ in results:
        assert (status, calls) == (0, [["studio", ["make", "a b", "--json"], str(tmp_path), 1]])
    assert sorted(INSTALLING in err for _, _, err in results) == [False, True]

    (checkout.root / "studio/never_imported.py").touch()
    status, _, err = finish(checkout.start("run", failing="studio"))
    assert (status, INSTALLING in err) == (3, False)
    assert list(checkout.root.glob("studio/__pycache__/never_imported.*.pyc"))

    checkout.lock("2")
    (checkout.root / ".venv/kept").touch()
    assert finish(checkout.start("run"))[1][0][-1] == 2
    assert (checkout.root / ".venv/kept").exists()

    checkout.borrow_pip_from_now_on()
    checkout.root = checkout.root.rename(tmp_path / "moved")
    assert finish(checkout.start("run"))[:2] == (0, [["studio", [], str(tmp_path), 2]])
    assert not (checkout.root / ".venv/kept").exists()


def test_the_test_command_runs_every_check_or_only_pytest(tmp_path: Path) -> None:
    checkout = Checkout(tmp_path)
    checkout.borrow_pip()
    for failing, expected in (("", 0), ("ruff", 1), ("pytest", 1)):
        status, calls, _ = finish(checkout.start("test", failing=failing))
        assert status == expected
        assert [call[0] for call in calls] == ["ruff", "ruff", "mypy", "lint-imports", "pytest"]
        assert {call[2] for call in calls} == {str(checkout.root)}
        assert "--durations" in calls[-1][1]

    (tmp_path / "test_here.py").touch()
    for arguments, folder in ((["-k", "x"], checkout.root), (["test_here.py::x"], tmp_path)):
        status, calls, _ = finish(checkout.start("test", *arguments, failing="pytest"))
        assert (status, calls) == (3, [["pytest", arguments, str(folder), 1]])
    assert INSTALLING not in finish(checkout.start("run"))[2]


@pytest.mark.parametrize("has_newer", [False, True])
def test_an_old_python_hands_over_to_a_newer_one_or_says_so(
    tmp_path: Path, has_newer: bool
) -> None:
    for name, script in {
        "python3.11": "exit 127",
        "python3.12": '[ "$1" = -c ] || echo "$@"',
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script if has_newer else 'exit 127'}")
        (tmp_path / name).chmod(0o755)
    pretend = (
        "import sys, python_version as v; sys.version_info = 3, 9; sys.argv[0] = 'run'; v.require()"
    )
    result = subprocess.run(
        [sys.executable, "-c", pretend, "--version"],
        env={"PATH": str(tmp_path), "PYTHONPATH": str(PACKAGING)},
        capture_output=True,
        text=True,
    )
    if has_newer:
        assert (result.returncode, result.stdout) == (0, "run --version\n")
    else:
        assert result.returncode == 1
        assert "needs Python 3.11 to 3.15, and this is Python 3.9." in result.stderr
