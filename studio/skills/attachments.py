"""The text files that a profile gives to the agent in every chat."""

from pathlib import Path

from studio.base.config.config_files import ConfigError
from studio.base.errors import StudioError
from studio.guard.profiles import Profile
from studio.skills.locations import problem, read_file


def read_attachments(profile: Profile) -> list[tuple[str, str]]:
    """Read each attachment's name and text.

    Raises `bad_attachment`, as the agent would otherwise work without it.
    """
    found = []
    for path in map(Path, profile.attachments):
        try:
            found.append((path.name, read_file(path, trusted=False).strip()))
        except (OSError, ConfigError) as error:
            raise StudioError(
                str(problem("", path, error)),
                f"Correct it, or take it off the attachments of the profile “{profile.name}”.",
                code="bad_attachment",
            ) from None
    return found
