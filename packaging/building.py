"""What ./packaging/build does, once the machine is ready."""

import argparse
import hashlib
import shutil
import sys
from pathlib import Path

from installers import bundle, linux, macos, windows
from installers.plan import CHECKOUT, TARGETS, Plan, own_target
from terminal import BootstrapError, say

_RECIPES = {"linux": linux, "darwin": macos, "win32": windows}


def main() -> None:
    parser = argparse.ArgumentParser(prog="packaging/build", description="Builds the installers.")
    parser.add_argument("--quick", action="store_true", help="compress fast; not for a release")
    parser.add_argument(
        "--for",
        dest="target",
        choices=("macos-arm64", "windows-x86_64"),
        help="on Linux, try as much of another system's recipe as can run",
    )
    arguments = parser.parse_args()
    target = TARGETS[arguments.target] if arguments.target else own_target()
    if target != own_target() and sys.platform != "linux":
        parser.error("--for works only on Linux")
    name = f"{target.name}-quick" if arguments.quick else target.name
    plan = Plan(target, CHECKOUT / ".tools/build" / target.name, arguments.quick)
    out = CHECKOUT / "dist" / name
    for folder in (plan.work, out):
        if folder.exists():
            shutil.rmtree(folder)
    plan.work.mkdir(parents=True)

    wheel = bundle.build_wheel(CHECKOUT, plan.work)
    made = _RECIPES[target.system].package(plan, bundle.assemble(plan, wheel))
    if target.system == "linux":  # It is the same everywhere, and a release needs it once.
        made.append(wheel)
    _deliver(made, out, f"SHA256SUMS-{target.name}.txt")
    shutil.rmtree(plan.work)


def _deliver(made: list[Path], out: Path, sums: str) -> None:
    """Move the files to `out`, with checksums, once all are made and have passed their checks."""
    out.mkdir(parents=True)
    lines = []
    for path in made:
        path = Path(shutil.move(path, out))
        if path.is_file():
            with path.open("rb") as file:
                lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
        say(f"{path} ({path.stat().st_size / 2**20:.1f} MiB)" if path.is_file() else str(path))
    if lines:
        (out / sums).write_text("".join(lines), newline="\n")


if __name__ == "__main__":
    try:
        main()
    except (BootstrapError, OSError) as error:
        sys.exit(f"The build failed. {error}")
    except KeyboardInterrupt:
        sys.exit(130)
