"""Allowed sites in the live preview. A company proxy of the test's own stands for the internet."""

import socket

import pytest

from studio.games.access.sites import allowed_targets, site_of
from studio.runtimes.web.preview.fence import KEY_HEADER
from studio.runtimes.web.preview.source import PageSource
from tests.runtimes.web.preview.dev_server import DevServer, replying
from tests.support.servers.sites import Site
from tests.support.waiting import until

PAGE = {
    "index.html": """<script>
const load = src => new Promise(done => document.head.append(Object.assign(
  document.createElement('script'), {src, onload: () => done(true), onerror: () => done(false)})));
</script>"""
}
CDN = PageSource(sites=("cdn.example.test",))


@pytest.fixture
def company(monkeypatch):
    with Site() as proxy:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        names = {"inside.example.test": "127.0.0.2", "127.0.0.1": "127.0.0.1"}
        names |= {"127.0.0.2": "127.0.0.2"}
        look_up = socket.getaddrinfo

        def resolve(host, *more, **options):
            name = host.decode() if isinstance(host, bytes) else host
            if name not in names:
                raise socket.gaierror
            return look_up(names[name], *more, **options)

        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        yield proxy


def asked(company):
    return [path for path, _ in company.requests]


async def test_a_game_loads_from_its_allowed_sites_and_no_others(stage, company):
    company.files["http://cdn.example.test/lib.js"] = b"window.lib = 5"
    game = await stage.open(
        PAGE, source=PageSource(sites=("cdn.example.test", "inside.example.test"))
    )
    assert await game.evaluate("await load('http://cdn.example.test/lib.js') && lib") == 5
    denied = [
        "http://other.example.test/lib.js",
        "http://cdn.example.test:8080/lib.js",
        "https://a.cdn.example.test/lib.js",
    ]
    for url in [*denied, "http://inside.example.test/lib.js"]:
        assert not await game.evaluate(f"load('{url}')")
    assert asked(company) == ["http://cdn.example.test/lib.js"]
    await game.evaluate("void load('https://cdn.example.test/lib.js')")
    await game.evaluate("void new WebSocket('ws://cdn.example.test/play')")
    await until(lambda: {"cdn.example.test:443", "/play"} <= set(asked(company)))
    await game.evaluate("location = 'http://cdn.example.test/'")
    await until(lambda: len(game.blocked) == 4)
    assert game.blocked == [*denied, "http://cdn.example.test/"]
    assert not [headers for _, headers in company.requests if KEY_HEADER in headers]


async def test_a_site_is_one_games_alone_and_taking_it_away_cuts_it(stage, company):
    game, other = await stage.open(PAGE), await stage.open(PAGE, "b2")
    script = "load('http://cdn.example.test/lib.js')"
    assert not await game.evaluate(script)
    game.server.show(CDN)
    assert await game.evaluate(script)
    assert not await other.evaluate(script)
    await game.evaluate("void (window.line = new WebSocket('ws://cdn.example.test/play'))")
    await until(lambda: "/play" in asked(company))
    game.server.show(PageSource())
    await until(lambda: not company.open)
    assert not await game.evaluate(script)


async def test_a_redirect_never_takes_the_key_to_an_allowed_site(stage, company):
    async with DevServer(PAGE["index.html"]) as dev:
        away = "http://cdn.example.test/lib.js"
        dev.files["/away.js"] = replying(302, headers={"Location": away})
        game = await stage.open(
            {}, source=PageSource(ports=(5173,), sites=CDN.sites), reach={5173: dev.port}
        )
        assert not await game.evaluate("load('/away.js')")
        dev.files["/frame"] = replying(302, headers={"Location": "/\\cdn.example.test/?frame"})
        await game.evaluate("void (document.body.innerHTML = '<iframe src=/frame></iframe>')")
        await until(lambda: len(game.failures) == 2 or company.requests)
        assert ([file for file, _ in game.failures], company.requests) == (["away.js", "frame"], [])
        await game.evaluate(f"void (document.body.innerHTML = '<iframe src={away}></iframe>')")
        await until(lambda: asked(company) == [away])


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://CDN.Example.test./a.js?b", "cdn.example.test"),
        ("ws://me:pw@cdn.example.test:80/", "cdn.example.test"),
        ("wss://cdn.example.test:8443/", "cdn.example.test:8443"),
        ("https://bücher.example/", "xn--bcher-kva.example"),
    ],
)
def test_a_blocked_address_names_the_site_to_offer(url, site):
    assert site_of(url) == site
    assert allowed_targets([site])


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "a1.localhost.", "printer", "printer.local:631", "*.example.test", ""),
        *("192.0.2.1", "127.1", "0x7f.0x1", "[::1]", "[2001:db8::1]:443", "a.test:99999"),
    ],
)
def test_this_computer_and_its_network_are_never_offered_or_opened(host):
    assert site_of(f"http://{host}/") is None
    assert not allowed_targets([host])


def test_only_web_addresses_are_offered():
    assert {site_of(url) for url in ("ftp://a.test/", "file://a.test/x", "a.test", "http://[")} == {
        None
    }
