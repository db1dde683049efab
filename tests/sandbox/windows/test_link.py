import os
import queue
import threading

import pytest

from studio.sandbox.windows.link import CHUNK, WINDOW, Link, in_background


def pipe():
    return [os.fdopen(fd, mode) for fd, mode in zip(os.pipe(), ("rb", "wb"), strict=True)]


@pytest.fixture
def ends():
    (down_out, down_in), (up_out, up_in), heard = pipe(), pipe(), queue.SimpleQueue()
    host = Link(up_out, down_in, lambda _: None, is_host=True)
    guest = Link(down_out, up_in, heard.put, is_host=False)
    host.start()
    guest.start()
    yield host, guest, heard
    host.hang_up()


def test_a_stream_that_nobody_reads_stalls_only_its_own_sender_and_loses_nothing(ends):
    host, guest, heard = ends
    stalled, free = host.open(), host.open()
    data, sent = os.urandom(WINDOW + 3 * CHUNK), threading.Event()
    stalled.send(data[:WINDOW])
    in_background(lambda: (stalled.send(data[WINDOW:]), sent.set(), stalled.close()))
    free.send(b"through")
    host.send_message({"text": "\udcff é"})
    assert heard.get() == {"text": "\udcff é"}
    assert guest.stream(free.number).recv() == b"through"
    assert not sent.is_set()
    assert b"".join(iter(guest.stream(stalled.number).recv, b"")) == data


def test_a_hang_up_ends_every_stream(ends):
    host, guest, heard = ends
    stream = guest.open()
    host.hang_up()
    assert heard.get() is None
    assert stream.recv() == b""
    with pytest.raises(BrokenPipeError):
        stream.send(b"late")


@pytest.mark.parametrize(
    "garbage", [b"\0\0\0", b"\0\0\0\0\0\xff\xff\xff\xff", "Catastrophic failure".encode("utf-16")]
)
def test_what_is_not_a_frame_ends_the_link(garbage):
    (source, feed), (unread, sink), heard = pipe(), pipe(), queue.SimpleQueue()
    with unread:
        Link(source, sink, heard.put, is_host=True).start()
        with feed:
            feed.write(garbage)
        assert heard.get() is None
