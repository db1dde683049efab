"""The network as real programs in a real sandbox meet it."""

import asyncio
import hashlib
import io
import json
import os
import socket
import sys
import tarfile
import urllib.request
import zipfile

import pytest

from studio.sandbox import Overlay, Refused
from tests.sandbox.linux.probes import Shell, can, can_fetch, output, reported
from tests.support.machine import put
from tests.support.servers.sites import Site
from tests.support.waiting import until

WAYS = {"http": "", "connect": "-p", "socks": '-x "socks5h://${HTTP_PROXY#http://}"'}
SERVE = "python3 -u -m http.server -b {} 8000"


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url, timeout=20
    ) as reply:
        return reply.read()


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
async def test_only_open_sites_answer_and_a_refusal_is_a_violation(create, site, other_site, way):
    box = await create(allowed_domains=[site.host])
    result = await box.run(f"curl -s {way} {site.url}; curl -sf {way} {other_site.url}")
    assert (result.stdout, other_site.connections) == ("hello", 0)
    assert reported(result, "network") == [other_site.host]
    assert "Proxy-Authorization" not in site.requests[0][1]


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
async def test_large_bodies_pass_unchanged_both_ways(create, site, way):
    box = await create(allowed_domains=[site.host])
    post = f"curl -sS {way} --data-binary @f {site.url}"
    chunked = "-H 'Transfer-Encoding: chunked'"
    await output(
        box, f"head -c 5M /dev/urandom > f; {post} | cmp - f && {post} {chunked} | cmp - f"
    )
    digest = hashlib.md5(bytes(range(256)) * 4096 * 40).hexdigest()
    assert digest in await output(box, f"curl -s {way} {site.url}mib/40 | md5sum")


async def test_a_refusal_is_a_403_that_says_why_and_deny_beats_allow(create, site):
    box = await create(denied_domains=["127.0.0.2"])
    with box.open_domains([site.host]):
        answer = await output(
            box, f"curl -si {site.url}", overlay=Overlay(allowed_domains=[site.host])
        )
    assert answer.startswith("HTTP/1.1 403")
    assert f"{site.host} was blocked: a rule denies" in answer
    assert site.connections == 0


async def test_there_is_no_way_round_the_proxy(create, site):
    with Site("127.0.0.1") as local:
        box = await create(allowed_domains=[site.host])
        assert await can_fetch(box, site.url)
        assert not await can(box, f"curl -s --noproxy '*' {site.url}")
        assert not await can_fetch(box, local.url)
        assert not await can(box, f"curl -sf --noproxy '' {local.url}")
        assert not await can_fetch(box, site.url, offline=True)
        assert (site.connections, local.connections) == (1, 0)


async def test_overlapping_openings_are_counted(box, site):
    shell, get = await Shell.start(box), f"curl -sf {site.url}"
    assert not await shell.can(get)
    first, second = box.open_domains([site.host]), box.open_domains([site.host])
    first.close()
    first.close()
    assert await shell.can(get)
    with second:
        assert await can_fetch(box, site.url)
    assert not await shell.can(get)


async def test_the_last_one_out_cuts_the_tunnels_of_that_site_alone(create, site, other_site):
    box = await create(allowed_domains=[other_site.host])
    first, second = box.open_domains([site.host]), box.open_domains([site.host])
    script = (
        "import base64, http.client, os, sys, urllib.parse\n"
        "p = urllib.parse.urlsplit(os.environ['HTTP_PROXY'])\n"
        "login = base64.b64encode(f'{p.username}:{p.password}'.encode()).decode()\n"
        "c = http.client.HTTPConnection(p.hostname, p.port)\n"
        "c.set_tunnel(sys.argv[1], headers={'Proxy-Authorization': 'Basic ' + login})\n"
        "for _ in sys.stdin: c.request('GET', '/'); print(c.getresponse().read().decode())"
    )
    cut, kept = [await box.spawn(["python3", "-uc", script, s.host]) for s in (site, other_site)]

    async def answers(child):
        child.stdin.write(b"\n")
        return await child.stdout.readline() == b"hello\n"

    assert [await answers(cut), await answers(kept)] == [True, True]
    first.close()
    assert await answers(cut)
    second.close()
    assert [await answers(cut), await answers(kept)] == [False, True]
    assert (site.connections, other_site.connections) == (1, 1)
    await until(lambda: not site.open)


async def test_a_sibling_run_cannot_use_anothers_opening(box, site):
    holder, sibling = await Shell.start(box, allowed_domains=[site.host]), await Shell.start(box)
    get = f"curl -sf {site.url}"
    assert await holder.can(f"{get} && echo $HTTP_PROXY > /tmp/pass")
    assert not await sibling.can(get)
    assert not await sibling.can(f'{get} -x "http://${{HTTP_PROXY#*@}}"')
    assert not await sibling.can('cat /proc/[0-9]*/environ | grep -qF "$(cat /tmp/pass)"')
    assert (await holder.end()).violations == ()
    assert not await sibling.can(f'{get} -x "$(cat /tmp/pass)"')
    assert reported(await sibling.end(), "network") == [site.host]
    assert site.connections == 1


@pytest.mark.parametrize("ending", ["exit", "timeout", "cancel"])
async def test_a_runs_opening_ends_with_it_on_every_path(box, site, game, ending):
    script = f"curl -sf {site.url} && echo $HTTP_PROXY > pass && mv pass left"
    task = asyncio.create_task(
        box.run(
            script if ending == "exit" else f"{script}; sleep 60",
            overlay=Overlay(allowed_domains=[site.host]),
            timeout=2 if ending == "timeout" else None,
        )
    )
    await until((game / "left").exists)
    if ending == "cancel":
        task.cancel()
    await asyncio.wait([task])
    assert (
        await output(box, f"curl -so /dev/null -w '%{{http_code}}' -x $(cat left) {site.url}")
        == "407"
    )


async def test_one_sandboxs_openings_and_localhost_are_not_anothers(create, site, game):
    first, second = await create(), await create()
    put(game / "index.html", "hello")
    first.open_domains([site.host])
    async with await first.spawn(SERVE.format("127.0.0.1")) as server:
        await server.stdout.readline()
        for url in (site.url, "http://localhost:8000/"):
            assert (await can_fetch(first, url), await can_fetch(second, url)) == (True, False)
        assert not await can_fetch(first, "http://localhost:8000/", offline=True)


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
async def test_an_exposed_port_reaches_a_server_inside_until_it_is_closed(box, game, address):
    put(game / "big", body := os.urandom(3_000_000))
    with box.expose(8000) as exposed:
        url = f"http://127.0.0.1:{exposed.port}/big"
        with pytest.raises(OSError):  # noqa: PT011
            await asyncio.to_thread(fetch, url)
        server = await box.spawn(SERVE.format(address))
        await server.stdout.readline()
        assert await asyncio.to_thread(fetch, url) == body
        with pytest.raises(Refused, match="in use"):
            box.expose(8001, host_port=exposed.port)
    assert exposed.closed
    socket.create_server(("127.0.0.1", exposed.port)).close()


async def test_the_host_can_listen_on_the_sandboxs_localhost(create):
    box, other = await create(), await create()

    async def greet(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nhello")
        writer.close()

    async with await asyncio.start_server(greet, sock=box.listen(8000)):
        assert await can_fetch(box, "http://127.0.0.1:8000/")
        assert not await can_fetch(other, "http://127.0.0.1:8000/")
        with pytest.raises(Refused, match="8000"):
            box.listen(8000)


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
async def test_allowed_traffic_goes_on_through_the_company_proxy(
    create, site, other_site, monkeypatch, way
):
    with Site("127.0.0.4") as company:
        monkeypatch.setenv("HTTP_PROXY", f"http://me:p%40ss@{company.host}")
        box = await create(allowed_domains=[site.host])
        both = f"curl -s {way} {site.url}; curl -sf {way} {other_site.url}; env"
        result = await box.run(both)
        assert result.stdout.startswith("hello")
        assert company.host not in result.stdout
        path, headers = company.requests[0]
        assert path == (site.host if way else site.url)
        assert headers["Proxy-Authorization"] == "Basic bWU6cEBzcw=="
        assert (company.connections, site.connections, other_site.connections) == (1, 0, 0)
        monkeypatch.setenv("NO_PROXY", "example.test, 127.0.0.0/30")
        assert await can(await create(allowed_domains=[site.host]), f"curl -sf {way} {site.url}")
        assert (company.connections, site.connections) == (1, 1)


async def test_npm_installs_through_the_proxy(box, site, game):
    manifest = {"name": "tiny", "version": "1.0.0"}
    archive, data = io.BytesIO(), json.dumps(manifest).encode()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(data)
        tar.addfile(entry, io.BytesIO(data))
    versions = {"1.0.0": {**manifest, "dist": {"tarball": f"{site.url}tiny.tgz"}}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    site.files = {"/tiny": json.dumps(listing).encode(), "/tiny.tgz": archive.getvalue()}
    put(game / "package.json", "{}")
    install = f"npm install tiny --no-audit --registry {site.url}"
    assert reported(await box.run(install), "network") == [site.host]
    await output(box, install, overlay=Overlay(allowed_domains=[site.host]))
    assert sorted(os.listdir(game)) == ["node_modules", "package-lock.json", "package.json"]
    assert (game / "node_modules/tiny/package.json").read_bytes() == data


async def test_pip_downloads_through_the_proxy(create, site, game):
    wheel, name = io.BytesIO(), "tiny-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0"
        )
        archive.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    site.files = {"/tiny/": f'<a href="/{name}">{name}</a>'.encode(), f"/{name}": wheel.getvalue()}
    box = await create(path_resolver=lambda: f"{sys.prefix}/bin:/usr/bin:/bin")
    download = [
        "python",
        "-m",
        "pip",
        "download",
        "--isolated",
        "--disable-pip-version-check",
        "tiny",
    ]
    how = {"env": {"PIP_CONFIG_FILE": os.devnull}}
    download += ["--retries", "0", "--index-url", site.url]
    assert reported(await box.run(download, **how), "network") == [site.host]
    await output(box, download, overlay=Overlay(allowed_domains=[site.host]), **how)
    assert (game / name).read_bytes() == wheel.getvalue()
