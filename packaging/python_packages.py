"""Makes .venv from a lock file, and mends it.

A stamp is removed before the environment changes and written after, so one that matches means a
finished install. Methods that change anything are called with the checkout's lock held.
"""

import hashlib
import shutil
import sys
from pathlib import Path

from system_needs import has_ensurepip
from terminal import BootstrapError, say, succeeds

# The other locks hold all of run.lock.
_COVERS = {"run": ["run"], "test": ["run", "test"], "build": ["run", "build"]}

# Qt's bindings carry a Python part as source, and compile it at every start. This switch of theirs
# has them write it out once, to shiboken6/files.dir, where its byte code is kept like any other.
UNPACK_BINDINGS = "import os; os.environ['SBK_EMBED'] = '0'; import shiboken6"


class Environment:
    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.folder = checkout / ".venv"
        self._python = self.program("python")
        self._unfinished = self.folder / "unfinished.stamp"

    def program(self, name: str) -> Path:
        return self.folder / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}")

    def is_ready(self, job: str) -> bool:
        return (
            self._python.exists()
            and self.program("studio").exists()
            and _read(self._stamp(job)) == self._inputs(job)
        )

    def install(self, job: str, lock: int) -> None:
        """Install a job's packages. Off Windows, pip inherits `lock`, in case it outlives us."""
        say("Installing the studio's Python packages. The first time, this takes a few minutes.")
        if not self._is_sound():
            self._create()
        inputs = {covered: self._inputs(covered) for covered in _COVERS[job]}
        self._unfinished.touch()
        for name in (*_COVERS, "compiled"):
            self._stamp(name).unlink(missing_ok=True)
        sites = "Lib" if sys.platform == "win32" else "lib/*"
        for unpacked in self.folder.glob(f"{sites}/site-packages/shiboken6/files.dir"):
            shutil.rmtree(unpacked)  # It would outlive the version that it came from.
        pip: list[str | Path] = [self._python, "-I", "-m", "pip", "install", "--no-deps"]
        pip += ["--no-user", "--no-input", "--disable-pip-version-check"]
        for arguments in (
            ["--requirement", f"packaging/{job}.lock"],
            ["--no-build-isolation", "--no-index", "--editable", "."],
        ):
            if not succeeds([*pip, *arguments], folder=self.checkout, holding=[lock]):
                raise BootstrapError(
                    "The studio's Python packages could not be installed; the reason is above. "
                    "Check the connection and the free disk space, then run this again."
                )
        succeeds([self._python, "-I", "-c", UNPACK_BINDINGS], quiet=True)  # Only for speed.
        self._unfinished.unlink()
        for covered, text in inputs.items():
            self._stamp(covered).write_text(text)

    def is_compiled(self) -> bool:
        return _read(self._stamp("compiled")) == self._sources()

    def compile(self) -> None:
        """Write the byte code, which Python cannot do in the sandbox: the source is read-only."""
        sources = self._sources()
        # A file that does not compile is reported by whatever imports it.
        succeeds([self._python, "-I", "-m", "compileall", self.checkout / "studio"], quiet=True)
        self._stamp("compiled").write_text(sources)

    def _is_sound(self) -> bool:
        """Tell whether .venv is usable: not half installed, moved or made by another Python."""
        return (
            not self._unfinished.exists()
            and str(self._python.parent) in _read(self.program("pip"))
            and succeeds([self._python, "-I", "-m", "pip", "--version"], quiet=True)
        )

    def _create(self) -> None:
        command = [sys.executable, "-I", "-m", "venv", "--clear", "--without-pip", str(self.folder)]
        if not succeeds(command):
            raise BootstrapError(f"{self.folder} could not be made. Check that it can be written.")
        self._unfinished.touch()
        if has_ensurepip():
            has_pip = succeeds([self._python, "-I", "-m", "ensurepip", "--default-pip"])
        else:
            has_pip = self._take_debians_pip()
        if not has_pip:
            raise BootstrapError(
                "This Python cannot install packages, because it comes without pip. "
                "Install your system's python3-venv package, then run this again."
            )

    def _take_debians_pip(self) -> bool:
        """Unpacks pip from Debian's package, which takes no root."""
        import tempfile

        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            succeeds(["apt-get", "download", "python3-pip-whl"], folder=folder)
            for package in folder.glob("*.deb"):
                succeeds(["dpkg-deb", "--extract", package, folder])
            return any(
                succeeds([self._python, "-I", wheel / "pip", "install", "--no-index", wheel])
                for wheel in folder.glob("usr/share/python-wheels/pip-*.whl")
            )

    def _stamp(self, name: str) -> Path:
        return self.folder / f"{name}.stamp"

    def _inputs(self, job: str) -> str:
        # The last of these files holds the version, which the install records.
        files = (f"packaging/{job}.lock", "pyproject.toml", "studio/__init__.py")
        places = (self.checkout, self._python.resolve())
        return _digest([*places, *((self.checkout / name).read_bytes() for name in files)])

    def _sources(self) -> str:
        files = sorted((self.checkout / "studio").rglob("*.py"))
        return _digest([(file, file.lstat().st_mtime_ns) for file in files])


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _read(file: Path) -> str:
    try:
        return file.read_bytes().decode(sys.getfilesystemencoding(), "surrogateescape")
    except OSError:
        return ""
