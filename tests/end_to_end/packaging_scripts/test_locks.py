"""The lock files agree with pyproject.toml, and with each other."""

import tomllib
from importlib import metadata

import pytest
import python_version
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.support.paths import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
REFRESH = "Run ./packaging/lock."


def locked(job: str) -> list[Requirement]:
    lines = (CHECKOUT / f"packaging/{job}.lock").read_text().splitlines()
    return [Requirement(line) for line in lines]


def applies(requirement: Requirement) -> bool:
    return requirement.marker is None or requirement.marker.evaluate({"extra": ""})


@pytest.mark.parametrize("job", ["run", "test", "build"])
def test_a_lock_holds_exact_versions_and_no_addresses(job: str) -> None:
    for pin in locked(job):
        assert pin.url is None
        assert [part.operator for part in pin.specifier] == ["=="]


@pytest.mark.parametrize(("job", "groups"), [("run", ["build"]), ("test", ["build", "test"])])
def test_a_lock_satisfies_the_project_and_all_that_it_pulls_in(job: str, groups: list[str]) -> None:
    pins = {
        canonicalize_name(pin.name): next(iter(pin.specifier)).version
        for pin in filter(applies, locked(job))
    }
    wanted = [*PROJECT["project"]["dependencies"], *PROJECT["build-system"]["requires"]]
    wanted += [line for group in groups for line in PROJECT["dependency-groups"][group]]
    wanted += [line for name in pins for line in metadata.requires(name) or []]
    for requirement in filter(applies, map(Requirement, wanted)):
        version = pins.get(canonicalize_name(requirement.name))
        assert version, f"{requirement} is not locked. {REFRESH}"
        assert version in requirement.specifier, f"{requirement} is locked at {version}. {REFRESH}"


def test_the_tests_and_the_build_run_on_the_versions_that_creators_get() -> None:
    def versions(job: str) -> set[tuple[str, str]]:
        return {(pin.name, str(pin.specifier)) for pin in locked(job)}

    assert versions("run") <= versions("test") & versions("build"), REFRESH


def test_the_supported_pythons_are_those_that_the_project_and_qt_accept() -> None:
    accepted = SpecifierSet(PROJECT["project"]["requires-python"])
    accepted &= metadata.metadata("PySide6")["Requires-Python"]
    assert tuple(accepted.filter(f"3.{minor}" for minor in range(30))) == python_version.SUPPORTED
