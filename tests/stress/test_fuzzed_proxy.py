"""The proxy's real parsers on spoilt input, cut at random. Every socket here is a list of bytes."""

import base64
import contextlib
import re
import socket
from unittest import mock

import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.sandbox.proxy import http, socks
from studio.sandbox.proxy.access import ProxyPolicy, SiteRules
from studio.sandbox.proxy.connections import Connection
from studio.sandbox.proxy.dialling import ProxyLimits, ProxySession
from studio.sandbox.proxy.domains import Target, clean_host, split_authority
from tests.stress.mangling import fuzzing, mangled, split

pytestmark = pytest.mark.timeout(900)

ADDRESS, TOKEN = "93.184.215.14", "7e" * 16
LOGIN = b"Host: b.test\r\nProxy-Authorization: Basic %s\r\n" % base64.b64encode(
    f"run:{TOKEN}".encode()
)
GET = b"GET http://a.test/x?y HTTP/1.1\r\n" + LOGIN
POST = b"POST http://a.test:80/ HTTP/1.1\r\n" + LOGIN
SOCKS = b"\5\1\2\1\3run\x20" + TOKEN.encode()
HEADERS = (
    *(b"Transfer-Encoding: chunked\r\n", b"Content-Length: 3\r\n", b"Upgrade: websocket\r\n"),
    *(b"Expect: 100-continue\r\n", b"Connection: Host\r\n", b"HTTP/1.0", b"HEAD", b"b.test"),
)
REQUESTS = (
    GET + b"\r\n",
    GET + b"\r\nGET http://b.test/ HTTP/1.1\r\nHost: b.test\r\n\r\n",
    GET + b"Upgrade: websocket\r\nConnection: Upgrade\r\n\r\nearly",
    GET.replace(b"GET", b"HEAD").replace(b"1.1", b"1.0") + b"\r\n",
    POST + b"Expect: 100-continue\r\nContent-Length: 3\r\n\r\nabc",
    POST + b"Transfer-Encoding: chunked\r\n\r\n3;x=y\r\nabc\r\n0\r\nTrailer: z\r\n\r\n",
    b"CONNECT a.test:80 HTTP/1.1\r\n" + LOGIN + b"\r\nearly",
    SOCKS + b"\5\1\0\3\6a.test\0\x50early",
    SOCKS + b"\5\1\0\1\xc0\0\2\1\0\x50",
    SOCKS + b"\5\1\0\4\x20\1\x0d\xb8" + bytes(12) + b"\0\x50",
)
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
ANSWERS = (
    OK,
    b"HTTP/1.0 200 OK\r\n\r\nuntil the end",
    b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK,
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nA: b\r\n\r\n",
    b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\nearly",
)
NAMES = (b"a.test:80", b"[2001:db8::1]:443", b"192.0.2.1", "Bücher.test.".encode(), b"xn--a.b")


class Wire:
    def __init__(self, pieces):
        self._pieces, self.sent = list(pieces), b""

    def recv(self, most):
        piece = self._pieces.pop(0) if self._pieces else b""
        self._pieces[:0] = filter(None, [piece[most:]])
        return piece[:most]

    def sendall(self, data):
        self.sent += data

    def settimeout(self, *_):
        pass

    setsockopt = shutdown = close = settimeout


class MadeUpNetwork:
    def __init__(self, answer):
        self.site, self.asked = Wire(answer), []

    def resolve(self, host):
        self.asked.append(host)
        return [ADDRESS]

    def dial(self, address, port):
        self.asked.append((address, port))
        return self.site

    def is_own(self, address):
        return False


@pytest.fixture(autouse=True)
def no_relay(monkeypatch):
    monkeypatch.setattr("studio.sandbox.proxy.relay.SocketRelay.__init__", lambda *_: None)
    monkeypatch.setattr("studio.sandbox.proxy.relay.SocketRelay.run", lambda *_: None)


def serve(request, answer):
    """Proxy one request; return what each end received, and what was looked up and dialled."""
    gate, client = ProxyPolicy(SiteRules.of(["a.test:80"], (), ())), Wire(request)
    with mock.patch("os.urandom", return_value=bytes.fromhex(TOKEN)):
        gate.issue(SiteRules())
    network = MadeUpNetwork(answer)
    session = ProxySession(Connection(client), gate, network, {}, ProxyLimits())
    with contextlib.suppress(ConnectionAbortedError), contextlib.closing(session):
        (socks if b"".join(request)[:1] == b"\5" else http).serve(session)
    return client.sent, network.site.sent, network.asked


def check_one_request(heard):
    site = h11.Connection(h11.SERVER, max_incomplete_event_size=1 << 20)
    site.receive_data(heard)
    assert [value for name, value in site.next_event().headers if name == b"host"] == [b"a.test"]
    while isinstance(site.next_event(), h11.Data | h11.EndOfMessage):
        pass
    assert site.trailing_data[0] == b""


def test_a_spoilt_request_reaches_only_the_open_site_however_it_is_cut(full):
    reached = set()

    @fuzzing(full, 150, 10_000)
    @given(mangled(REQUESTS, HEADERS), st.data())
    def check(request, data):
        reply, heard, asked = serve(data.draw(split(request)), [OK])
        assert asked in ([], ["a.test", (ADDRESS, 80)])
        assert asked == serve([request], [OK])[2]
        if request[:1] != b"\5":
            assert re.match(rb"HTTP/1\.1 \d\d\d |$", reply)
            if heard and not request.startswith(b"CONNECT"):
                check_one_request(heard)
        reached.add((request[:1] == b"\5", bool(asked)))

    check()
    assert len(reached) == 4


def test_a_spoilt_answer_is_passed_on_or_explained(full):
    statuses = set()

    @fuzzing(full, 100, 5000)
    @given(st.sampled_from(REQUESTS[:6]), mangled(ANSWERS, HEADERS).flatmap(split))
    def check(request, answer):
        reply = serve([request], answer)[0].removeprefix(b"HTTP/1.1 100 \r\n\r\n")
        assert re.match(rb"HTTP/1\.1 \d\d\d ", reply)
        assert b"Playpen sandbox" not in reply or reply.startswith(b"HTTP/1.1 502")
        statuses.add(reply[9:12])

    check()
    assert {b"200", b"502"} <= statuses


def test_a_spoilt_name_is_refused_or_means_the_same_to_the_c_library(full):
    @fuzzing(full, 150, 10_000)
    @given(mangled(NAMES).map(lambda data: data.decode(errors="replace")) | st.text(max_size=20))
    def check(text):
        try:
            host, port = split_authority(text)
        except ValueError:
            return
        assert re.fullmatch(r"[a-z0-9_.:-]{1,253}", host)
        assert clean_host(host) == host
        assert split_authority(str(Target(host, port or 1))) == (host, port or 1)
        with contextlib.suppress(OSError):
            assert socket.inet_ntoa(socket.inet_aton(host)) == host

    check()
