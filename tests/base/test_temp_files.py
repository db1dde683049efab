import os
import subprocess
import sys

from studio.base.temp_files import draft_in, sweep, temporary_directory
from tests.support.machine import put

DIES = """import os, pathlib, sys
from studio.base.temp_files import TempFiles
leftovers = TempFiles()
for folder in sys.argv[1:]:
    leftovers.name_in(pathlib.Path(folder), "draft-").write_text("half")
os._exit(0)"""


def test_a_sweep_takes_only_a_dead_studios_own_names_and_follows_no_link(home, tmp_path):
    plain, swapped = (put(tmp_path / name / "mine").parent for name in ("plain", "swapped"))
    subprocess.run([sys.executable, "-c", DIES, plain, swapped], check=True)
    (note,) = (notes := home / "studio/data/leftovers/1").iterdir()
    note.write_bytes(note.read_bytes() + os.fsencode(plain / "mine") + b"\0\xff/half a pa")
    swapped.symlink_to(swapped.rename(tmp_path / "outside"))
    with draft_in(plain) as draft, temporary_directory(within=plain) as folder:
        put(draft)
        put(folder / "locked/file").parent.chmod(0)
        assert len(os.listdir(plain)) == 4
        sweep()
        assert set(plain.iterdir()) == {plain / "mine", draft, folder}
    assert os.listdir(plain) == ["mine"]
    assert len(os.listdir(tmp_path / "outside")) == 2
    assert os.listdir(notes) == []


def test_a_note_that_cannot_be_written_fails_nothing(home, tmp_path):
    put(home / "studio/data/leftovers", "a file in the folder's place")
    with draft_in(tmp_path) as draft:
        put(draft)
        sweep()
        assert draft.exists()
    assert not draft.exists()


def test_a_folder_that_takes_a_drafts_name_is_not_deleted(tmp_path):
    with draft_in(tmp_path) as draft:
        put(draft / "mine")
    assert (draft / "mine").exists()
