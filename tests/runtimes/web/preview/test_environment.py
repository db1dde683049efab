"""What is settled before Qt starts, and the small rules beside it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from studio.base.rate_limit import RateLimit
from studio.runtimes.web.preview import fence
from studio.runtimes.web.preview.qt.environment import has_gpu, is_plain_x11

PREPARE = """
import json, os, sys
from studio.runtimes.web.preview.qt.environment import fence_proxy, prepare
os.geteuid = lambda: int(sys.argv[1])
try:
    fence_proxy()
    sys.exit("There was a proxy before prepare().")
except RuntimeError:
    prepare()
once = dict(os.environ)
prepare()
fence_proxy()
assert once == os.environ
assert not [name for name in sys.modules if "WebEngine" in name or "aiohttp" in name]
print(json.dumps(once))
"""


@pytest.mark.parametrize(
    ("user", "inherited", "after"),
    [(0, {}, "1"), (1000, {"QTWEBENGINE_DISABLE_SANDBOX": "1"}, None)],
)
def test_only_root_loses_the_sandbox_and_no_inherited_flag_opens_the_fence(
    user: int, inherited: dict[str, str], after: str | None
) -> None:
    environment = {
        **os.environ,
        "QTWEBENGINE_CHROMIUM_FLAGS": "--no-proxy-server --no-sandbox --use-angle=gl",
        "QTWEBENGINE_REMOTE_DEBUGGING": "0",
    }
    environment.pop("QTWEBENGINE_DISABLE_SANDBOX", None)
    environment.update(inherited)
    command = [sys.executable, "-c", PREPARE, str(user)]
    found = json.loads(subprocess.check_output(command, env=environment))
    assert found.get("QTWEBENGINE_DISABLE_SANDBOX") == after
    assert "QTWEBENGINE_REMOTE_DEBUGGING" not in found
    flags = shlex.split(found["QTWEBENGINE_CHROMIUM_FLAGS"])
    assert not [flag for flag in flags if flag.startswith("--no-")]
    [for_v8] = [flag for flag in flags if flag.startswith("--js-flags=")]
    assert for_v8.count("-max-threads=1") == 2
    assert "--use-angle=gl" in found["QTWEBENGINE_CHROMIUM_FLAGS"]


@pytest.mark.parametrize(
    ("driver", "environment", "expected"),
    [
        ("amdgpu", {}, True),
        ("amdgpu", {"LIBGL_ALWAYS_SOFTWARE": "1"}, False),
        ("amdgpu", {"QT_QPA_PLATFORM": "offscreen"}, False),
        ("vmwgfx", {}, False),
        (None, {}, False),
    ],
)
def test_only_real_graphics_hardware_counts_as_a_gpu(
    tmp_path: Path, driver: str | None, environment: dict[str, str], expected: bool
) -> None:
    if driver:
        (tmp_path / "dev/dri").mkdir(parents=True)
        (tmp_path / "dev/dri/renderD128").touch()
        device = tmp_path / "sys/class/drm/renderD128/device"
        device.mkdir(parents=True)
        (device / "driver").symlink_to(f"../drivers/{driver}")
    assert has_gpu(environment, tmp_path) is expected
    on_x11 = "QT_QPA_PLATFORM" not in environment
    assert is_plain_x11(environment, tmp_path) is (on_x11 and not expected)
    assert not is_plain_x11({**environment, "WAYLAND_DISPLAY": "wayland-0"}, tmp_path)


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://a1.localhost/src/main.js", True),
        ("ws://a1.localhost:80/", True),
        ("data:image/png;base64,", True),
        ("blob:http://a1.localhost/1234", True),
        ("http://a1.localhost:81/", False),
        ("https://a1.localhost/", False),
        ("http://a1.localhost.test/", False),
        ("http://a1.localhost@b2.localhost/", False),
        ("http://[broken/", False),
        ("file://a1.localhost/index.html", False),
        ("qrc:/qtwebchannel/qwebchannel.js", False),
    ],
)
def test_a_game_may_request_only_its_own_origin_and_what_it_made(url: str, allowed: bool) -> None:
    assert fence.may_request(url, "a1.localhost") is allowed


def test_a_rate_limit_opens_again_as_time_passes() -> None:
    limit = RateLimit(count=2, seconds=5, clock=iter([0, 1, 2, 5, 5.5, 6]).__next__)
    assert [limit.passes() for _ in range(6)] == [True, True, False, True, False, True]
