import os

import pytest

from studio.sandbox.host.file_lock import lock_file, locked_folder, try_lock_file
from tests.support.machine import put


def test_shared_holders_admit_one_another_and_keep_an_exclusive_one_out(tmp_path):
    path = tmp_path / "lock"
    put(path)
    with open(path) as exclusive:
        with open(path) as first, open(path) as second:
            lock_file(first, shared=True)
            assert try_lock_file(second, shared=True)
            assert not try_lock_file(exclusive)
        assert try_lock_file(exclusive)
        with open(path) as late, pytest.raises(BlockingIOError):
            lock_file(late, shared=True, wait=False)


def test_a_folder_is_locked_until_the_block_ends_and_no_descriptor_is_left(tmp_path):
    before = set(os.listdir("/dev/fd"))
    with (
        locked_folder(str(tmp_path)),
        pytest.raises(BlockingIOError),
        locked_folder(str(tmp_path), wait=False),
    ):
        pass
    with locked_folder(str(tmp_path), wait=False):
        assert len(os.listdir("/dev/fd")) == len(before) + 1
    assert set(os.listdir("/dev/fd")) == before
