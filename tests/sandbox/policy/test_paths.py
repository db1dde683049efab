import contextlib
import os
import tempfile

from hypothesis import given
from hypothesis import strategies as st

from studio.sandbox.policy.paths import Disk, parent
from tests.sandbox.strategies import SEEDED, paths, spellings


@SEEDED
@given(st.lists(st.tuples(paths, st.none() | spellings), max_size=6), spellings)
def test_a_path_resolves_to_what_the_kernel_opens(entries, spelling):
    with tempfile.TemporaryDirectory() as folder:
        root = os.path.realpath(folder)
        for path, link in entries:
            with contextlib.suppress(OSError):
                if os.path.realpath(root + path).startswith(root):
                    os.makedirs(parent(root + path), exist_ok=True)
                    os.symlink(link.lstrip("/"), root + path) if link else os.mkdir(root + path)
        found = Disk().resolve(f"{root}/{spelling}")
        if os.path.exists(f"{root}/{spelling}"):
            assert (found.real, found.kind) == (os.path.realpath(f"{root}/{spelling}"), "dir")
        assert all(os.readlink(link) == text for link, text in found.links)
