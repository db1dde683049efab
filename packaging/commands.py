"""The commands: get the machine ready, then hand over to the studio, the checks or the build."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import coding_agents
import godot
import python_version
import system_packages
from python_packages import Environment
from system_needs import needs_of
from terminal import BootstrapError, say

# The settings of each are in pyproject.toml. pytest is last, so its summary ends the output.
# Two workers for each core, as a play-test or a window spends half of its time waiting.
_PYTEST = f"pytest -n {min((os.cpu_count() or 1) * 2, 6)} --dist worksteal --durations 20"
_STATIC_CHECKS = ("ruff check .", "ruff format --check .", "mypy", "lint-imports")
_SCRIPTS = {
    "build": "packaging/building.py",
    "check-deb": "tests/end_to_end/installed/check_deb.py",
}


def main(job: str) -> NoReturn:
    environment = Environment(Path(__file__).resolve().parent.parent)
    arguments = sys.argv[1:]
    try:
        _get_ready(job, environment)
        if job == "run":
            _become(environment.program("studio"), arguments)
        if job in _SCRIPTS:
            script = environment.checkout / _SCRIPTS[job]
            _become(environment.program("python"), [str(script), *arguments])
        if arguments:
            _only_pytest(environment, arguments)
        sys.exit(0 if _all_checks_pass(environment) else 1)
    except BootstrapError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"The studio could not be set up: {error}. Mend that, then run this again.")
    except KeyboardInterrupt:
        say("\nStopped. Run the command again to go on.")
        sys.exit(130)


def _get_ready(job: str, environment: Environment) -> None:
    packages = "run" if job == "check-deb" else job
    is_ready = environment.is_ready(packages)
    lacks_pip = not environment.program("pip").exists()
    needs = needs_of(job, lacks_pip=lacks_pip) if sys.platform == "linux" else []
    settled = environment.checkout / ".tools" / "not-installed"
    missing = system_packages.unmet(needs, settled)
    lacks_agents = job == "test" and not coding_agents.are_ready(environment.checkout)
    lacks_godot = job in ("test", "check-deb") and not godot.is_ready(environment.checkout)
    if is_ready and not (missing or lacks_agents or lacks_godot) and environment.is_compiled():
        return
    with _one_at_a_time(environment.checkout) as lock:
        # Everything is looked at again: another call may have done the work meanwhile.
        if missing := system_packages.unmet(missing, settled):
            system_packages.install(missing, settled)
        if not environment.is_ready(packages):
            environment.install(packages, lock)
        if not environment.is_compiled():
            environment.compile()
        if lacks_agents and not coding_agents.are_ready(environment.checkout):
            coding_agents.install(environment.checkout)
        if lacks_godot and not godot.is_ready(environment.checkout):
            godot.install(environment.checkout)


@contextmanager
def _one_at_a_time(checkout: Path) -> Iterator[int]:
    """Hold the checkout's lock. The kernel frees it however its holders end."""
    (checkout / ".tools").mkdir(exist_ok=True)
    with open(checkout / ".tools" / "setup.lock", "ab") as file:
        if not _try_lock(file.fileno()):
            say("Waiting for another call to finish setting up.")
            while not _try_lock(file.fileno()):
                time.sleep(0.1)
        yield file.fileno()


def _try_lock(lock: int) -> bool:
    with suppress(BlockingIOError, PermissionError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _become(program: Path, arguments: list[str]) -> NoReturn:
    python_version.become([str(program), *arguments])


def _only_pytest(environment: Environment, arguments: list[str]) -> NoReturn:
    """Become pytest. Paths are read from the caller's folder; no path means the whole suite."""
    if not any(os.path.exists(argument.partition("::")[0]) for argument in arguments):
        os.chdir(environment.checkout)
    _become(environment.program("pytest"), arguments)


def _all_checks_pass(environment: Environment) -> bool:
    """Run every check, so that one call shows everything that is wrong."""
    import subprocess

    failed: list[str] = []

    def run(check: str) -> None:
        note = f" (already failed: {', '.join(failed)})" if failed else ""
        print(f"== {check}{note}", flush=True)
        program, *arguments = check.split()
        if subprocess.call([environment.program(program), *arguments], cwd=environment.checkout):
            failed.append(check)

    with _compiling_tests(environment):
        for check in _STATIC_CHECKS:
            run(check)
    run(_PYTEST)
    return not failed


@contextmanager
def _compiling_tests(environment: Environment) -> Iterator[None]:
    """In a fresh checkout, have pytest write the tests' byte code during the block.

    Rewriting the asserts is over half of the time that collection takes. Each worker would do it
    for itself, whereas the static checks leave a core idle.
    """
    import subprocess

    if (environment.checkout / "tests" / "__pycache__").exists():
        yield
        return
    # With -I it is written whatever PYTHONDONTWRITEBYTECODE says. The real run reports any error.
    collect = [str(environment.program("python")), "-I", "-m", "pytest", "--collect-only", "-qq"]
    null = subprocess.DEVNULL
    with subprocess.Popen(collect, cwd=environment.checkout, stdin=null, stdout=null, stderr=null):
        yield
