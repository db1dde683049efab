"""The filtering proxy with neither `poll` nor `splice`."""

import contextlib
import socket

import pytest

from studio.sandbox.proxy.dialling import ProxyLimits
from tests.sandbox.proxy import test_server as on_linux
from tests.support.servers.sites import Site
from tests.support.waiting import until

test_a_name_is_checked = (
    on_linux.test_a_name_is_resolved_once_only_if_allowed_and_that_address_is_dialled
)
test_an_upgrade_is_relayed = on_linux.test_an_upgraded_connection_is_relayed
test_socks_needs_the_password = on_linux.test_socks_needs_the_password_and_does_only_connect
test_connections_have_a_limit = on_linux.test_connections_have_a_limit_and_free_their_place
test_deserters_do_not_fill_the_proxy = (
    on_linux.test_clients_that_gave_up_on_a_silent_site_do_not_fill_the_proxy
)


@pytest.fixture
def site():
    with Site("127.0.0.1") as made:  # macOS has no other loopback address.
        yield made


@pytest.fixture
def rig(site):
    with on_linux.Rig(site) as made:
        yield made


def test_a_large_download_comes_through_whole(rig):
    request = rig.start().head("CONNECT a.test:80") + b"GET /mib/8 HTTP/1.0\r\n\r\n"
    assert rig.exchange(request).endswith(b"\r\n\r\n" + bytes(range(256)) * 4096 * 8)


async def test_an_idle_tunnel_is_dropped(rig, site):
    client = rig.start(limits=ProxyLimits(idle_seconds=0.3)).connect()
    client.sendall(rig.head("CONNECT a.test:80"))
    assert client.makefile("rb").read().startswith(b"HTTP/1.1 200")
    await until(lambda: rig.is_idle and not site.open)


async def test_closing_cuts_the_tunnels_and_frees_the_port(rig, site):
    client = rig.start().connect()
    client.sendall(rig.head("CONNECT a.test:80"))
    assert client.recv(1000).startswith(b"HTTP/1.1 200")
    rig.proxy.close()
    with contextlib.suppress(ConnectionError):
        assert client.recv(1000) == b""
    await until(lambda: rig.is_idle and not site.open)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", rig.proxy.acceptor.port))
