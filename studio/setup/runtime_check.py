"""Whether this computer has the programs that a runtime's games need."""

from studio.base.needs import Need
from studio.runtimes.detect import RUNTIMES
from studio.runtimes.interface import MissingProgram
from studio.sandbox import SandboxError
from studio.sandbox.host.system_packages import install_fix, system_manager
from studio.setup.problems import Problem, Progress, Remedy, ReportProgress


async def find_runtime_problem(need: Need) -> Problem | None:
    for needs in (runtime.needs for runtime in RUNTIMES):
        if needs.find_missing and need in (needs.to_show, needs.to_export):
            try:
                found = await needs.find_missing(need)
            except SandboxError:
                return None  # The sandbox's own problem comes first.
            return found and Problem(need, found.code, found.title, found.detail, (_fix(found),))
    return None


def _fix(missing: MissingProgram) -> Remedy:
    if download := missing.download:

        async def action(report: ReportProgress) -> None:
            await download(lambda text, done: report(Progress(text, done)))

        return Remedy(missing.label, action=action, about=missing.about)
    if (manager := system_manager()) and (package := missing.packages.get(manager)):
        return Remedy(*install_fix(manager, missing.label, package))
    return Remedy(f"Install the package that Debian calls {missing.packages['apt']}.")
