"""The downloads come from a loopback site, and the Godot in them only tells its version."""

import hashlib
import io
import zipfile

import pytest

from studio.base.errors import StudioError
from studio.runtimes.godot.program import own_folder
from studio.runtimes.godot.templates import TEMPLATES
from studio.setup.checks import NEEDS, Checks
from studio.setup.fixing import apply_remedy
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.servers.sites import Site
from tests.support.waiting import until

NAME = "Godot_v4.6.3-stable_linux.x86_64"
PROGRAM = "#!/bin/sh\necho 4.6.3.stable.official.1234\n"
RELEASE = {
    f"{NAME}.zip": {NAME: PROGRAM},
    "Godot_v4.6.3-stable_export_templates.tpz": {
        f"templates/{name}": "x" for name in (*TEMPLATES.values(), "android_release.apk")
    },
}


def publish(site, release):
    sums = []
    for name, files in release.items():
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        site.files[f"/4.6.3-stable/{name}"] = data.getvalue()
        sums.append(f"{hashlib.sha512(data.getvalue()).hexdigest()}  {name}\n")
    site.files["/4.6.3-stable/SHA512-SUMS.txt"] = "".join(sums).encode()


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    with Site() as serving:
        monkeypatch.setenv("STUDIO_GODOT_MIRROR", serving.url)
        publish(serving, RELEASE)
        yield serving


async def fix(need):
    problem = await Checks(()).find(need)
    await apply_remedy(problem.remedies[0], lambda _: None)
    return problem.code


async def test_godot_and_its_templates_are_downloaded_on_demand(site):
    assert "godot" not in NEEDS
    assert await fix("godot") == "godot_missing"
    assert await fix("godot_templates") == "godot_templates_missing"
    assert [await Checks(()).find(need) for need in ("godot", "godot_templates")] == [None, None]
    kept = {each.name for each in (own_folder() / "templates-4.6.3").iterdir()}
    assert kept == set(TEMPLATES.values())


@pytest.mark.parametrize("fault", ["checksum", "outside its own folder", "no such file"])
async def test_a_bad_download_leaves_nothing(site, fault):
    if fault == "checksum":
        site.files[f"/4.6.3-stable/{NAME}.zip"] += b"!"
    else:
        publish(site, {f"{NAME}.zip": {"../../x": ""}} if "outside" in fault else {})
    with pytest.raises(StudioError, match=fault):
        await fix("godot")
    assert list(own_folder().iterdir()) == []


@pytest.mark.parametrize(("version", "is_enough"), [("4.6.3", True), ("4.2.1", False)])
async def test_one_in_a_usual_place_is_used_if_it_is_new_enough(site, home, version, is_enough):
    put(home / "Downloads" / NAME, PROGRAM.replace("4.6.3", version)).chmod(0o755)
    assert (await Checks(()).find("godot") is None) == is_enough


async def test_opening_a_godot_game_offers_the_download(qtbot, site, home):
    project = 'config_version=5\n[application]\nconfig/features=PackedStringArray("4.99")\n'
    put(home / "game/project.godot", project + 'run/main_scene="res://main.tscn"\n')
    async with open_window() as creator:
        creator.window.open_folder(home / "game")
        await creator.sees("Godot isn’t installed yet")
        assert site.requests == []
        await creator.click("Download Godot")
        await until(lambda: creator.front is creator.window)
        await creator.sees("made with Godot 4.99, and this computer has Godot 4.6")
