import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import File, Picture
from studio.chat import limits
from tests.support.machine import put


async def attach(bench, *files):
    bench.seen.clear()
    await bench.chat.submit("", [], files, model=bench.choice).done
    return [
        each.path.removeprefix("attachments/") for each in bench.of(events.UserMessage)[0].files
    ]


async def test_files_get_plain_new_names_and_only_short_texts_are_read_out(bench):
    mine = put(bench.folder / "attachments/map.txt", "mine")
    files = {
        "map.txt": "up\r\ndown".encode("utf-16"),
        "../..\\my $(song).wav": b"RIFF\0noise",
        "NUL": b"lengthy " * 1000,
    }
    names = await attach(bench, *(File(*each) for each in files.items()))
    assert names == ["map-2.txt", "my-song-.wav", "file-NUL"]
    assert [mine.with_name(name).read_bytes() for name in names] == list(files.values())
    assert (mine.read_text(), bench.of(events.Notice)) == ("mine", [])
    heard = bench.server.heard()
    assert ("up\\ndown" in heard, "noise" in heard, "lengthy" in heard) == (True, False, False)
    assert bench.studio.chats.session(bench.chat.id).name.startswith("map-2.txt")


async def test_no_file_is_put_through_a_link_out_of_the_game(bench, home):
    (outside := home / "outside").mkdir()
    (bench.folder / "attachments").symlink_to(outside)
    await attach(bench, File("map.txt", b"###"))
    assert list(outside.iterdir()) == []
    assert "could not be put" in bench.of(events.Notice)[0].text


def pictures(count, size=1):
    return {"pictures": [Picture("image/png", bytes(size))] * count}


def files(count, size=1):
    return {"files": [File("a", bytes(size))] * count}


@pytest.mark.parametrize(
    ("attached", "most"),
    [
        (pictures, limits.MAX_PICTURES),
        (files, limits.MAX_FILES),
        (lambda size: pictures(1, size), limits.MAX_PICTURE_BYTES),
        (lambda size: files(2, size), limits.MAX_FILE_BYTES // 2),
    ],
    ids=["pictures", "files", "a picture's size", "the files' size together"],
)
async def test_each_limit_is_exact_and_a_refused_message_is_not_kept(bench, attached, most):
    limits.check_message("", **attached(most))
    with pytest.raises(StudioError, match="One message holds"):
        bench.chat.submit("", **attached(most + 1), model=bench.choice)
    assert (bench.chat.history(), bench.chat.queue.waiting()) == ([], [])
