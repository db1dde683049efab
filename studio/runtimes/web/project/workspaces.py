"""npm, Yarn and pnpm workspaces: several packages that are installed together."""

import fnmatch
import re

from studio.files.game_files import GameFiles, join, upwards
from studio.runtimes.web.project.manifest import NAME, readable_manifest
from studio.runtimes.web.project.yaml_values import yaml_values

PNPM_FILE = "pnpm-workspace.yaml"
_MAX_PATTERNS = 100
_MAX_FOLDERS = 1000


def install_root_of(files: GameFiles, root: str) -> str:
    """Find the workspace that counts this folder among its members, or else the folder itself."""
    for above in list(upwards(root))[1:]:
        if _is_member(root.removeprefix(above).strip("/"), _patterns(files, above)):
            return above
    return root


def members_of(files: GameFiles, top: str) -> list[str]:
    patterns = _patterns(files, top)
    depth = max((5 if "**" in each else each.count("/") + 1 for each in patterns), default=0)
    starts = {each.split("/")[0] for each in patterns}
    found, ahead = [], [""] if patterns else []
    for count, path in enumerate(ahead):
        if count > _MAX_FOLDERS:
            break
        if path and _is_member(path, patterns) and files.has(join(top, path, NAME)):
            found.append(join(top, path))
        if len(path.split("/")) < depth or not path:
            names = files.listing(join(top, path)).folders
            ahead += [
                join(path, name)
                for name in names
                if name != "node_modules" and not name.startswith(".")
                if path or any(fnmatch.fnmatchcase(name, start) for start in starts)
            ]
    return found


def is_workspace(files: GameFiles, folder: str) -> bool:
    return bool(_patterns(files, folder))


def _patterns(files: GameFiles, folder: str) -> list[str]:
    manifest = readable_manifest(files, folder)
    declared = manifest.fields.get("workspaces") if manifest else None
    if isinstance(declared, dict):
        declared = declared.get("packages")
    found = [each for each in declared if isinstance(each, str)] if type(declared) is list else []
    values = yaml_values(files.text(join(folder, PNPM_FILE)))
    found += [value for keys, value in values if keys == ("packages",) and value]
    return [re.sub(r"^(!?)\./", r"\1", each[:200]).rstrip("/") for each in found[:_MAX_PATTERNS]]


def _is_member(path: str, patterns: list[str]) -> bool:
    def matches(pattern: str) -> bool:
        deep_enough = "**" in pattern or pattern.count("/") == path.count("/")
        return deep_enough and fnmatch.fnmatchcase(path, pattern)

    left_out = any(matches(each[1:]) for each in patterns if each.startswith("!"))
    return not left_out and any(map(matches, patterns))
