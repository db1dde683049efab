import subprocess
import sys

import pytest

from tests.support.paths import CHECKOUT


@pytest.mark.timeout(600)
def test_a_full_disk_is_named_nothing_is_lost_and_work_goes_on_once_there_is_room(full):
    alone = ["unshare", "--user", "--map-root-user", "--mount"]
    command = [*alone, sys.executable, "-m", "tests.stress.small_disks", *["--full"] * full]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Every disk was filled.\n", ""), done.stderr
