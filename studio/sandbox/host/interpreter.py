"""How the studio starts a part of itself as a process of its own."""

import os
import site
import sys

from .. import __file__ as _sandbox_init


def through_wsl() -> bool:
    """Say whether sandboxed processes run in another system than the studio does."""
    return sys.platform == "win32"


def python_command(package: str, module: str, python: str | None = None) -> list[str]:
    """Build an argv that calls `main()` of a module in a standard-library-only package.

    The package is loaded from its folder, alone: no site packages, no environment settings and
    none of the studio's other code, so it starts fast and needs only `python_paths` to be visible.
    """
    above, name = os.path.split(package)
    code = f"import sys; sys.path.append({above!r}); from {name}.{module} import main; main()"
    return [python or python_executable(), "-I", "-S", "-B", "-X", "utf8", "-c", code]


def python_paths(package: str) -> list[str]:
    """List the paths that a run must be able to read for `python_command`."""
    libraries = {os.path.join(sys.base_prefix, name) for name in ("lib", sys.platlibdir)}
    return [python_executable(), package, *filter(os.path.isdir, sorted(libraries))]


def own_code() -> list[str]:
    """List what the host will run next time, which a sandboxed process must never change."""
    studio = os.path.dirname(os.path.dirname(_sandbox_init))
    user_packages = [folder for folder in sys.path if folder == site.USER_SITE]
    return [studio, sys.prefix, sys.base_prefix, *user_packages]


def python_executable() -> str:
    """Return the real interpreter, and not a virtual environment's link to it."""
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))
