"""The proxy by itself. Names and addresses are made up: every dial ends at the test's own site."""

import base64
import contextlib
import itertools
import socket
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.sandbox.proxy.access import ProxyPolicy, SiteRules
from studio.sandbox.proxy.dialling import ProxyLimits
from studio.sandbox.proxy.server import Proxy
from tests.support.servers.sites import Site
from tests.support.waiting import until

PUBLIC, OWN = "93.184.215.14", "93.184.215.15"


class MadeUpNetwork:
    def __init__(self, site):
        self.site, self.names, self.resolved, self.dialled = site, {}, [], []

    def resolve(self, host):
        self.resolved.append(host)
        return self.names.get(host, [PUBLIC])

    def dial(self, address, port):
        self.dialled.append((address, port))
        return socket.create_connection(self.site.socket.getsockname())

    def is_own(self, address):
        return address == OWN


class Rig(contextlib.ExitStack):
    def __init__(self, site):
        super().__init__()
        self.network = MadeUpNetwork(site)

    def start(self, allowed=("*.test",), intranet=(), denied=(), **how):
        gate = ProxyPolicy(SiteRules.of(allowed, intranet, denied))
        listener = socket.create_server(("127.0.0.1", 0))
        self.proxy = Proxy(listener, gate, network=self.network, **how)
        self.callback(self.proxy.close)
        self.ticket = gate.issue(SiteRules())
        return self

    @property
    def is_idle(self):
        return len(self.proxy.acceptor._open) == 0

    def connect(self):
        address = ("127.0.0.1", self.proxy.acceptor.port)
        client = self.enter_context(socket.create_connection(address, 20))
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return client

    def head(self, line, *headers):
        login = base64.b64encode(f"run:{self.ticket.token}".encode()).decode()
        lines = [f"{line} HTTP/1.1", "Host: other.test", f"Proxy-Authorization: Basic {login}"]
        return "\r\n".join([*lines, *headers, "", ""]).encode()

    def socks(self, request):
        return b"\5\1\2\1\3run\x20" + self.ticket.token.encode() + request

    def exchange(self, *pieces):
        with self.connect() as client, contextlib.suppress(ConnectionError):
            answer = b""
            for piece in pieces:
                client.sendall(piece)
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_WR)
            while data := client.recv(1 << 16):
                answer += data
        return answer

    def status(self, url):
        return int(self.exchange(self.head(f"GET {url}")).split()[1])


@pytest.fixture
def site():
    with Site() as started:
        yield started


@pytest.fixture
def rig(site):
    with Rig(site) as made:
        yield made


def test_a_name_is_resolved_once_only_if_allowed_and_that_address_is_dialled(rig, site):
    rig.start(["a.test:80"])
    assert [rig.status(url) for url in ("http://b.test/", "http://a.test:81/")] == [403, 403]
    assert rig.network.resolved == []
    assert rig.status("http://A.Test./x?y") == 200
    assert (rig.network.resolved, rig.network.dialled) == (["a.test"], [(PUBLIC, 80)])
    path, headers = site.requests[0]
    assert (path, headers.get_all("Host")) == ("/x?y", ["a.test"])


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "::ffff:127.0.0.1"),
        *("64:ff9b::a00:1", "2002:a00:1::", OWN),
    ],
)
def test_a_name_that_leads_inward_is_refused_unless_listed_or_intranet(rig, address):
    rig.network.names["a.test"] = [address]
    assert rig.start().status("http://a.test/") == 403
    assert "private network" in rig.ticket.revoke()[0].detail
    assert rig.network.dialled == []
    assert rig.start(intranet=["a.test"]).status("http://a.test/") == 200
    assert rig.start(["a.test", address]).status("http://a.test/") == 200
    assert rig.start(intranet=["a.test"], denied=[address]).status("http://a.test/") == 403


def test_of_mixed_addresses_only_the_public_one_is_dialled(rig):
    rig.network.names = {"a.test": ["10.0.0.1", PUBLIC], "none.test": []}
    assert rig.start().status("http://a.test/") == 200
    assert rig.network.dialled == [(PUBLIC, 80)]
    assert rig.status("http://none.test/") == 502
    assert rig.ticket.revoke() == []


def test_a_company_proxy_gets_no_name_that_leads_inward_and_is_never_skipped(rig, monkeypatch):
    rig.network.names = {"in.test": ["10.0.0.1"], "only-they-know.test": []}
    monkeypatch.setenv("http_proxy", "company.test:3128")
    assert [rig.start().status(f"http://{n}.test/") for n in ("in", "only-they-know")] == [403, 200]
    monkeypatch.setenv("http_proxy", "socks5://company.test")
    assert rig.start().status("http://a.test/") == 502
    assert rig.network.dialled == [("company.test", 3128)]


@pytest.mark.parametrize(
    "line",
    [
        *("GET /", "GET https://a.test/", "GET http://a.test@b.test/", "GET http://a.test:0/"),
        *("GET http://127.1/", "GET http://0x7f000001/", "GET http://a.test\\.b.test/"),
        *("CONNECT a.test", "CONNECT a%00.test:443", "CONNECT [a.test]:443"),
    ],
)
def test_an_ambiguous_request_goes_nowhere(rig, line):
    assert rig.start().exchange(rig.head(line)).startswith(b"HTTP/1.1 400")
    assert rig.network.resolved == rig.network.dialled == []


def test_a_second_request_cannot_ride_on_the_first(rig, site):
    rig.start(["a.test"])
    two_lengths = rig.head("POST http://a.test/", "Content-Length: 1", "Transfer-Encoding: chunked")
    assert rig.exchange(two_lengths + b"0\r\n\r\n").startswith(b"HTTP/1.1 400")
    answer = rig.exchange(rig.head("GET http://a.test/1") + rig.head("GET http://b.test/2"))
    assert (answer.count(b"hello"), [path for path, _ in site.requests]) == (1, ["/1"])


def test_an_upgraded_connection_is_relayed(rig):
    request = rig.start().head("GET ws://a.test/", "Upgrade: echo", "Connection: Upgrade")
    answer = rig.exchange(request + b"ping")
    assert (answer[:12], answer[-4:]) == (b"HTTP/1.1 101", b"ping")


def test_socks_needs_the_password_and_does_only_connect(rig):
    rig.start()
    assert rig.exchange(b"\5\1\0") == b"\5\xff"
    assert rig.exchange(b"\5\1\2\1\3run\1x") == b"\5\2\1\1"
    codes = [rig.exchange(rig.socks(b"\5%c\0\3\6a.test\0\x50" % verb))[5] for verb in (1, 2, 3)]
    assert codes == [0, 7, 7]
    assert rig.exchange(rig.socks(b"\5\1\0\1\x0a\0\0\1\0\x50"))[5] == 2
    assert rig.network.dialled == [(PUBLIC, 80)]


def test_headers_have_a_limit(rig):
    rig.start()
    for size, status in ((60_000, b"200"), (70_000, b"431")):
        assert rig.exchange(rig.head("GET http://a.test/", "X: " + "x" * size))[9:12] == status


async def test_silent_clients_and_idle_tunnels_are_dropped(rig, site):
    rig.start(limits=ProxyLimits(header_seconds=0.3, idle_seconds=0.3))
    for first_words in (b"", b"GET http://a.te", b"\5", rig.head("CONNECT a.test:443")):
        client = rig.connect()
        client.sendall(first_words)
        while client.recv(1000):
            pass
    await until(lambda: rig.is_idle and not site.open)
    assert site.connections == 1


async def test_connections_have_a_limit_and_free_their_place(rig):
    rig.start(max_connections=2)
    held = [rig.connect(), rig.connect()]
    assert rig.connect().recv(12) == b"HTTP/1.1 503"
    held[0].close()
    await until(lambda: len(rig.proxy.acceptor._open) == 1)
    assert rig.status("http://a.test/") == 200


@pytest.mark.parametrize("tunnel", [False, True])
async def test_the_proxy_returns_to_idle_when_a_client_dies_mid_transfer(rig, site, tunnel):
    client = rig.start().connect()
    if tunnel:
        client.sendall(rig.head("CONNECT a.test:80") + b"GET /mib/99999 HTTP/1.1\r\n\r\n")
    else:
        client.sendall(rig.head("GET http://a.test/mib/99999"))
    assert len(client.makefile("rb").read(8 << 20)) == 8 << 20
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()
    await until(lambda: rig.is_idle and not site.open)


def test_the_answer_does_not_depend_on_how_the_bytes_are_split(rig):
    rig.start()
    inner = b"GET / HTTP/1.0\r\n\r\n"
    requests = [rig.head("GET http://a.test/"), rig.head("CONNECT a.test:80") + inner]
    requests.append(rig.socks(b"\5\1\0\3\6a.test\0\x50") + inner)

    @given(st.sampled_from(requests), st.lists(st.integers(0, 150), max_size=8))
    def check(request, cuts):
        edges = [0, *sorted(cuts), None]
        assert rig.exchange(*(request[a:b] for a, b in itertools.pairwise(edges))).endswith(
            b"hello"
        )

    check()


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
async def test_damaged_requests_never_reach_a_closed_site_or_crash_the_proxy(rig):
    rig.start(["a.test:80"])
    requests = [rig.head("POST http://a.test/", "Content-Length: 1") + b"x"]
    requests += [rig.head("CONNECT a.test:80"), rig.socks(b"\5\1\0\3\6a.test\0\x50")]

    @settings(max_examples=400)
    @given(st.sampled_from(requests), st.integers(0, 150), st.integers(0, 3), st.binary(max_size=4))
    def check(request, at, removed, added):
        rig.exchange(request[:at] + added + request[at + removed :])

    check()
    assert (set(rig.network.resolved), set(rig.network.dialled)) == ({"a.test"}, {(PUBLIC, 80)})
    await until(lambda: rig.is_idle)


async def test_clients_that_gave_up_on_a_silent_site_do_not_fill_the_proxy(rig):
    rig.start(max_connections=2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        real_dial, rig.network.dial = (
            rig.network.dial,
            lambda *_: socket.create_connection(silent.getsockname()),
        )
        for line in ("GET http://a.test/", "CONNECT a.test:80"):
            with rig.connect() as client:
                client.sendall(rig.head(line))
                rig.enter_context(silent.accept()[0])
                client.settimeout(0.1)
                with contextlib.suppress(TimeoutError):
                    client.recv(1000)
        rig.network.dial = real_dial
        assert rig.status("http://a.test/") == 200
