import subprocess
import sys

import pytest

from tests.support.paths import CHECKOUT

ALONE = ["unshare", "--user", "--map-root-user", "--mount"]


@pytest.mark.timeout(600)
def test_a_full_disk_is_named_nothing_is_lost_and_work_goes_on_once_there_is_room(full):
    command = [*ALONE, sys.executable, "-m", "tests.stress.small_disks", *["--full"] * full]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Every disk was filled.\n", ""), done.stderr


@pytest.mark.timeout(300)
def test_under_the_window_a_full_disk_is_named_and_rewind_undoes_the_damage():
    command = [*ALONE, sys.executable, "-m", "tests.stress.small_disk_window"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.stdout == "The disk was filled under the window.\n", done.stderr
    assert "Traceback" not in done.stderr, done.stderr
