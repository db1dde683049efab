"""The .deb, the .rpm and the portable archive."""

import datetime
import hashlib
import os
import re
from pathlib import Path

from system_needs import needs_of
from terminal import BootstrapError, say

from installers import bundle, icons
from installers.plan import GLIBC, ID, NAME, Plan, files_in, filled, output_of, put, run

MAX_DEB_BYTES = 130 << 20
HOME = f"/opt/{NAME}"
_ACCEPTED_HINTS = {"url-homepage-missing"}  # Newer validators want one, and the project has none.


def package(plan: Plan, app: Path) -> list[Path]:
    launcher = put(app / NAME, filled("launcher.sh", PYTHON=plan.target.python), program=True)
    bundle.prove(app / plan.target.python, launcher)
    put(app / f"{NAME}.svg", icons.SVG.read_bytes())
    say("Packing the portable archive.")
    archive = plan.product(".tar.gz")
    top = archive.name.removesuffix(".tar.gz")
    gzip = "gzip -1" if plan.quick else "gzip"
    _tar(archive, gzip, app.parent, f"--transform=s,^app,{top},S", "app")

    root = plan.work / "root"
    (root / "opt").mkdir(parents=True)
    app.rename(root / "opt" / NAME)
    installed = filled("linux/launcher.sh", PYTHON=f"{HOME}/{plan.target.python}")
    put(root / "opt" / NAME / NAME, installed, program=True)
    add_system_files(root)
    say("Packing the .rpm.")
    rpm = _rpm(plan, root)
    say("Packing the .deb.")
    return [_deb(plan, root), rpm, archive]


def add_system_files(root: Path) -> None:
    share = root / "usr/share"
    put(share / f"applications/{NAME}.desktop", filled(f"linux/{NAME}.desktop"))
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    metainfo = share / f"metainfo/{ID}.metainfo.xml"
    put(metainfo, filled("linux/metainfo.xml", ID=ID, DATE=today))
    put(share / f"icons/hicolor/scalable/apps/{NAME}.svg", icons.SVG.read_bytes())
    for size in icons.SIZES:
        put(share / f"icons/hicolor/{size}x{size}/apps/{NAME}.png", icons.png(size))
    for profile in (f"{NAME}-bwrap", f"{NAME}-browser"):
        put(
            share / NAME / "apparmor" / profile,
            filled(f"linux/{profile}", LAUNCHER=f"{HOME}/{NAME}"),
        )
    for link, to in ((f"bin/{NAME}", NAME), (f"share/doc/{NAME}/copyright", "NOTICES.txt")):
        (root / "usr" / link).parent.mkdir(parents=True, exist_ok=True)
        (root / "usr" / link).symlink_to(f"{HOME}/{to}")
    for folder in (root, root / "opt", root / "usr", *(root / "usr").rglob("*")):
        if folder.is_dir() and not folder.is_symlink():
            folder.chmod(0o755)

    run("desktop-file-validate", share / f"applications/{NAME}.desktop")
    said = output_of("appstreamcli", "validate", "--no-net", "--format=yaml", metainfo)
    hints = re.findall(r"tag: (\S+)\s+severity: (?:error|warning)", said)
    if "Passed:" not in said or set(hints) - _ACCEPTED_HINTS:
        raise BootstrapError(f"The AppStream data is not valid:\n{said}")


def dependencies(manager: str, *, optional: bool = False) -> list[str]:
    """List the system packages to declare: the same as ./packaging/run installs."""
    needs = needs_of("run", lacks_pip=False)
    names = sorted(need.packages[manager] for need in needs if need.optional == optional)
    # The newer name comes first: there the old one may also stand for some other package.
    return [re.sub(r"(.*)\{t64\}", r"\1t64 | \1", name) for name in names]


def check_size(deb: Path) -> None:
    if (size := deb.stat().st_size) > MAX_DEB_BYTES:
        raise BootstrapError(
            f"The .deb is {size / 2**20:.1f} MiB, and may be at most {MAX_DEB_BYTES >> 20} MiB."
        )


def _deb(plan: Plan, root: Path) -> Path:
    """Pack the .deb by hand: dpkg-deb can read xz's filter for machine code but not write it."""
    files, parts = files_in(root), plan.work / "deb"
    sums = (f"{hashlib.md5(f.read_bytes()).hexdigest()}  {f.relative_to(root)}\n" for f in files)
    put(parts / "control/md5sums", "".join(sums))
    control = filled(
        "linux/control",
        GLIBC=GLIBC,
        KIB=str(sum(file.stat().st_size // 1024 + 1 for file in files)),
        DEPENDS=", ".join(dependencies("apt-get")),
        RECOMMENDS=", ".join(dependencies("apt-get", optional=True)),
    )
    put(parts / "control/control", control)
    for script in ("postinst", "prerm"):
        put(parts / "control" / script, filled(f"linux/{script}"), program=True)
    (parts / "control").chmod(0o755)
    data = ("gz", "gzip -1") if plan.quick else ("xz", "xz -T0 --x86 --lzma2=preset=6,dict=32MiB")
    members = (
        put(parts / "debian-binary", "2.0\n"),
        _tar(parts / "control.tar.xz", "xz", parts / "control", "."),
        _tar(parts / f"data.tar.{data[0]}", data[1], root, "."),
    )
    deb = plan.product(".deb")
    run("ar", "rcD", deb, *members)
    if not plan.quick:
        check_size(deb)
    return deb


def _tar(archive: Path, compressor: str, folder: Path, *arguments: str) -> Path:
    options = ["--format=gnu", "--owner=root:0", "--group=root:0", "--sort=name"]
    run("tar", "-cf", archive, "-I", compressor, *options, *arguments, folder=folder)
    return archive


def _rpm(plan: Plan, root: Path) -> Path:
    # openSUSE names two of the packages otherwise.
    pairs = zip(*(_rpm_names(manager) for manager in ("dnf", "zypper")), strict=True)
    requires = [ours if ours == theirs else f"({ours} or {theirs})" for ours, theirs in pairs]
    spec = filled(
        "linux/package.spec",
        GLIBC=GLIBC,
        REQUIRES=", ".join(requires),
        RECOMMENDS=", ".join(dependencies("dnf", optional=True)),
    )
    rpm = plan.product(".rpm")
    settings = {
        "_topdir": plan.work / "rpm",
        "_rpmdir": plan.work,
        "_rpmfilename": rpm.name,
        "_binary_payload": f"w{1 if plan.quick else 12}T{os.cpu_count()}.zstdio",
        "staged": root,
    }
    defines = [f"--define={name} {value}" for name, value in settings.items()]
    run("rpmbuild", "-bb", "--quiet", *defines, put(plan.work / "package.spec", spec))
    return rpm


def _rpm_names(manager: str) -> list[str]:
    needs = needs_of("run", lacks_pip=False)
    return [need.packages[manager] for need in needs if not need.optional]
