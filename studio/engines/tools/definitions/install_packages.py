"""The tool that installs packages, once the creator agrees."""

from typing import Annotated

from msgspec import Meta, field

from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool


class InstallPackages(Tool):
    """Add npm packages to the game or, with none named, install those of its package.json.
    The creator is asked first. This is the only way to get packages."""

    packages: Annotated[
        list[Annotated[str, Meta(min_length=1, max_length=256)]],
        Meta(max_length=30, description='Such as "three" or "vite@7".'),
    ] = field(default_factory=list)
    dev: Annotated[bool, Meta(description="True for build tools.")] = False

    words = ChatWords("Installing packages", "Installed packages", Tally(60, "installed packages"))
    may_change_game = True
    writes_files = True

    async def run(self, call: AdmittedCall) -> str:
        return await call.turn.install(self.packages, self.dev)


TOOL = InstallPackages
