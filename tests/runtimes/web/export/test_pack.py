import base64
import os
import random
import zipfile

import pytest

from studio.base.errors import StudioError
from studio.base.records.playtest import GameError, Report
from studio.runtimes.web.export.limits import MB, check_limits
from studio.runtimes.web.export.warnings import warnings_from
from studio.runtimes.web.secret_scan import key_in, without_keys
from tests.runtimes.web.export.games import KEY, lay, packed, texts, why
from tests.support.machine import CANARY, put


def test_private_and_special_things_are_left_out_with_a_reason(folder, home):
    lay(folder, {"index.html": "", "art/a.png": "a", ".env": CANARY, "art/.old/b.png": CANARY})
    lay(folder, {"node_modules/x/x.js": CANARY, "opencode.json": CANARY, "notes/k.txt": KEY})
    links = {
        "tax.txt": put(home / "tax.txt"),
        "papers": home,
        "env.txt": ".env",
        "gone": "nothing",
        "art/up": "..",
        "self": "self",
        "same.png": "art/a.png",
        "full.png": folder / "art/a.png",
        "pictures": "art",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    pack = packed(folder)
    copies = dict.fromkeys(("art/a.png", "same.png", "full.png", "pictures/a.png"), "a")
    assert texts(pack.folder) == {"index.html": "", **copies}
    assert not any(path.is_symlink() for path in pack.folder.rglob("*"))
    assert why(pack) == {
        **dict.fromkeys((".env", "art/.old", "pictures/.old"), "hidden"),
        **dict.fromkeys(("tax.txt", "papers"), "link_out"),
        **dict.fromkeys(("gone", "self", "art/up", "pictures/up"), "link_broken"),
        "env.txt": "link_to_hidden",
        "pipe": "special",
        "node_modules": "packages",
        "opencode.json": "settings",
        "notes/k.txt": "key",
    }
    assert KEY[10:30] not in repr(pack.left_out)
    assert (list(pack.check()), pack.needed_but_left_out()) == ([], [])


def test_a_left_out_file_that_the_code_names_is_needed_even_if_never_loaded(folder):
    code = "onwin = () => [import('./ai.js'), fetch('.data/level.json'), name == '.env']"
    lay(folder, {"index.html": "", "js/game.js": code, "js/ai.js": f"key = '{KEY}'"})
    lay(folder, {".data/level.json": "", ".env": "", "unused.js": KEY})
    assert [each.path for each in packed(folder).needed_but_left_out()] == [".data", "js/ai.js"]


def test_the_compressed_twin_of_a_file_with_a_key_is_left_out_too(folder):
    lay(folder, {"index.html": "", "a.js": KEY, "a.js.gz": "", "b.js": "", "b.js.gz": ""})
    assert why(packed(folder)) == {"a.js": "key", "a.js.gz": "key"}


def test_a_page_that_holds_a_key_cannot_be_exported(folder):
    put(folder / "index.html", f"<script>key = '{KEY}'</script>")
    with pytest.raises(StudioError, match=r"index\.html.*an Anthropic key") as failure:
        packed(folder)
    assert KEY not in str(failure.value)


def test_earlier_exports_and_their_pictures_are_not_packed(folder):
    for name, member in (("old/fox.zip", "index.html"), ("levels.zip", "1.json")):
        with zipfile.ZipFile(put(folder / name), "w") as archive:
            archive.writestr(member, "")
    gone = ("old/fox-cover.png", "old/fox-screenshot-2.png", "new.zip", "new-cover.png")
    lay(folder, dict.fromkeys(("index.html", "book-cover.png", "broken.zip", *gone), "x"))
    pack = packed(folder, out=folder / "new.zip")
    assert why(pack) == dict.fromkeys(("old/fox.zip", *gone), "export")
    assert sorted(pack.sizes) == ["book-cover.png", "broken.zip", "index.html", "levels.zip"]


def test_only_the_packages_files_that_the_page_loads_are_packed(folder):
    page = """<script type="importmap">{"imports": {"three": "/node_modules/three/three.js",
    "extra/": "./node_modules/three/extra/"}}</script><script type="module" src="a.js"></script>"""
    lay(folder, {"index.html": page, "a.js": "import {x} from 'extra/orbit.js'"})
    used = {"three.js": "export * from './core.js'", "core.js": "", "extra/orbit.js": ""}
    lay(
        folder / "node_modules/.pnpm/three", used | {"extra/fly.js": "", "a.wasm": "", ".npmrc": ""}
    )
    (folder / "node_modules/three").symlink_to(".pnpm/three")
    pack = packed(folder)
    assert set(pack.sizes) == {"index.html", "a.js", *(f"node_modules/three/{n}" for n in used)}
    assert '"./node_modules/three/three.js"' in texts(pack.folder)["index.html"]
    assert not pack.add_from_packages(["node_modules/three/.npmrc", "node_modules/../../x"])
    assert pack.add_from_packages(["node_modules/three/a.wasm"])
    assert "node_modules/three/a.wasm" in texts(pack.folder)


@pytest.mark.parametrize(
    ("page", "code", "names"),
    [
        ("Index.html", "", {"index.html", "a.js", "art/a.png"}),
        ("game.html", "", {"index.html", "game.html", "a.js", "art/a.png"}),
        ("web/index.html", "load('../nowhere/a.png')", {"index.html", "a.js"}),
    ],
)
def test_the_page_becomes_the_index_at_the_top(folder, page, code, names):
    lay(folder, {page: "<canvas>", "art/a.png": ""})
    put((folder / page).with_name("a.js"), code)
    files = texts(packed(folder, page).folder)
    assert (set(files), files["index.html"]) == (names, "<canvas>")


@pytest.mark.parametrize(
    "code", ["load('../art/' + name)", "load(`../art/${n}`)", "f('/art/a.png')"]
)
def test_a_page_that_reaches_above_its_folder_keeps_its_bearings(folder, code):
    lay(folder, {"my web/index.html": "<!DOCTYPE html><html><head><title>", "art/a.png": ""})
    put(folder / "my web/js/a.js", code)
    files = texts(packed(folder, "my web/index.html").folder)
    assert files["index.html"] == '<!DOCTYPE html><html><head><base href="./my%20web/"><title>'
    assert "art/a.png" in files
    assert "../art/" in files["my web/js/a.js"]


def test_a_page_that_a_base_would_upset_is_gone_to_instead(folder):
    lay(folder, {"web/index.html": '<a href="#menu"><img src="../a.png">', "a.png": ""})
    assert 'href="./web/index.html"' in texts(packed(folder, "web/index.html").folder)["index.html"]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("b.html", '<img src="/art/a.png?v=2">', '<img src="./art/a.png?v=2">'),
        ("b.html", "<img src=/art/a.png>", "<img src=./art/a.png>"),
        ("b.html", '<img src="/art/%C3%A9%20b.png">', '<img src="./art/%C3%A9%20b.png">'),
        (
            "b.html",
            '<i srcset="/art/a.png 1x, /art/a.png">',
            '<i srcset="./art/a.png 1x, ./art/a.png">',
        ),
        ("b.html", '<base href="/">', '<base href="./index.html">'),
        ("js/b.html", '<img src="/games/fox/art/a.png">', '<img src="../art/a.png">'),
        ("css/a.css", "a{b:url(/art/a.png)}", "a{b:url(../art/a.png)}"),
        ("css/a.css", "a{b:url('/fox/art/a.png#x')}", "a{b:url('../art/a.png#x')}"),
        ("js/b.js", 'fetch("/art/a.png")', 'fetch("./art/a.png")'),
        ("js/b.js", 'import{a}from"/js/a.js"', 'import{a}from"../js/a.js"'),
        ("js/b.js", "import('/js/a.js')", "import('../js/a.js')"),
        ("js/b.js", "URL('/art/a.png', import.meta.url)", "URL('../art/a.png', import.meta.url)"),
        ("js/b.js", "f(`/art/${n}.png`, '/art/' + n)", "f(`./art/${n}.png`, './art/' + n)"),
        ("js/b.js", 'n.p="/",f("/fox/"+n)', 'n.p="./",f("./"+n)'),
        ("js/b.js", 'eval("f(\\"/art/a.png\\")")', 'eval("f(\\"./art/a.png\\")")'),
        ("js/worker.js", "fetch('/art/a.png')", "fetch('../art/a.png')"),
        ("js/b.js", "f('/art/missing.png', '/api/scores', '//art/a.png', '/js/index.html')", None),
        ("js/b.js", "f(site + '/art/a.png', p.split('/'), p.includes('/art/'), join('/'))", None),
        ("js/b.js", "f(n, '/ ', '/?#', '/./', '/..', `/${n}`, ''.concat(a, '/art/a.png'))", None),
        ("js/b.js", "var src=/art/;", None),
        ("js/b.js", "location.replace('/index.html')", "location.replace('./index.html')"),
        ("js/b.js", "f('https://example.com/art/a.png', `${site}/art/a.png`)", None),
    ],
)
def test_a_path_from_the_root_is_made_relative_if_it_names_a_file(folder, name, before, after):
    lay(folder, {"index.html": '<script src="/fox/js/a.js">', "art/a.png": "", "art/é b.png": ""})
    lay(folder, {"js/a.js": "new Worker('js/worker.js')", name: before})
    pack = packed(folder)
    assert texts(pack.folder)[name] == (after or before)
    assert any(each.file == name for each in pack.mended) == bool(after)
    assert (folder / name).read_text() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_mending_keeps_every_other_byte(folder, encoding):
    page = 'é\r\n<img src="{}/a.png">'
    lay(folder, {"index.html": page.format("").encode(encoding), "a.png": ""})
    assert (packed(folder).folder / "index.html").read_bytes() == page.format(".").encode(encoding)


BODY = base64.b64encode(random.Random(1).randbytes(96)).decode()
LETTERS = BODY.replace("+", "").replace("/", "")
BEGIN = "-----BEGIN {}PRIVATE" + " KEY-----"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        f'const a="{KEY}";',
        f"https://example.com/?key=AIza{LETTERS[:35]}&b",
        f"OPENAI=sk-proj-{LETTERS}",
        f'"a\\nghp_{LETTERS[:36]}"',
        f"id: AKIA{LETTERS[:16].upper()}\r\n",
        f"{BEGIN.format('OPENSSH ')}\r\n{BODY}",
        f'{{"private_key": "{BEGIN.format("")}\\n{BODY}"}}',
        f"{BEGIN.format('RSA ')}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n{BODY}",
    ],
    ids=lambda text: text[:16],
)
def test_a_key_is_found_wherever_the_file_is_cut(text, encoding):
    data = (" " * 2000 + text).encode(encoding)
    assert all(key_in([data[:cut], data[cut:]]) for cut in range(len(data) - 300, len(data), 17))


@pytest.mark.parametrize(
    "text",
    [
        f'if(pem.startsWith("{BEGIN.format("RSA ")}"))return parse(pem)',
        f"data:image/png;base64,{BODY}/AKIA{LETTERS[:16].upper()}+AIza{LETTERS[:35]}/{BODY}",
        f".task-{LETTERS[:48]}, .sk-fading-circle-with-a-very-long-class-name-indeed {{}}",
        "key = 'sk-ant-your-api-key-goes-right-here-please'",
        f'{{apiKey:"AIza{LETTERS[:35]}",authDomain:"fox.example.com"}}',
    ],
    ids=lambda text: text[:16],
)
def test_what_only_looks_like_a_key_is_not_one(text):
    assert key_in([text.encode()]) is None


def test_noise_holds_no_key_unless_one_is_put_there():
    noise = random.Random(2).randbytes(2 * MB)
    assert [key_in([each]) for each in (noise, base64.urlsafe_b64encode(noise))] == [None, None]
    assert key_in([b"\0asm" + noise + b"\0" + KEY.encode() + b"\0name"]) == "an Anthropic key"


def test_a_line_that_holds_a_key_is_never_shown():
    assert without_keys(f"error:\n3 | f('{KEY}'") == "error:\n(a line that holds a key)"


@pytest.mark.parametrize(
    ("code", "within", "beyond"),
    [
        ("too_many_files", dict.fromkeys(map(str, range(1000)), 1), {"one more": 1}),
        ("path_too_long", {"é/" * 119 + "ab": 1}, {"é/" * 119 + "abc": 1}),
        ("file_too_large", {"a": 200 * MB}, {"a": 200 * MB + 1}),
        ("too_large", dict.fromkeys("abcd", 125 * MB), {"e": 1}),
        ("names_collide", {"art/a.png": 1, "b/A.png": 1}, {"Art/b.png": 1}),
        ("names_collide", {"\u00e9.png": 1, "e.png": 1}, {"e\u0301.png": 1}),
    ],
)
def test_each_limit_holds_exactly(code, within, beyond):
    assert list(check_limits(within)) == []
    assert [each.code for each in check_limits(within | beyond)] == [code]


def test_a_name_that_is_not_utf8_is_changed_with_a_warning(folder):
    pack = packed(lay(folder, {"index.html": "", os.fsdecode(b"caf\xe9.png"): "x"}))
    assert set(pack.sizes) == {"index.html", "caf\ufffd.png"}
    assert [each.code for each in pack.check()] == ["name_not_utf8"]


def test_a_game_far_past_the_limits_is_refused_before_anything_is_copied(folder, temporary):
    put(folder / "index.html")
    os.truncate(put(folder / "film.mp4"), 50_000 * MB)
    with pytest.raises(StudioError, match="over 2 GB"):
        packed(folder)
    assert texts(temporary) == {}


def test_every_finding_of_a_play_test_is_a_warning_with_its_cause(folder):
    pack = packed(lay(folder, {"index.html": "", "Art/Fox.png": "", ".levels/1.json": ""}))
    missing = ("art/fox.png", ".levels/1.json", "/top.png")
    errors, blocked = (GameError("x is not defined", "a.js", 3),), ("https://example.com/a.js",)
    report = Report(False, True, True, None, 0, errors, missing, blocked, ())
    said = [each.message for each in warnings_from(report, pack.sizes, pack.left_out, [])]
    causes = ("uses .levels", "named Art/Fox.png", "leads out", "a.js, line 3: x is not defined")
    causes += ("froze", "flat colour", "from example.com")
    assert all(cause in message for cause, message in zip(causes, said, strict=True))
    healthy = Report(True, False, False, True, 60, (), (), (), ())
    assert list(warnings_from(healthy, pack.sizes, pack.left_out, [])) == []


def test_the_makers_papers_stay_behind_unless_the_game_loads_them(folder):
    dev_files = ("secrets.env", "package.json", "yarn.lock", "CLAUDE.md", "old/npm-debug.log")
    dev_files += ("attachments/brief.pdf", "NOTES.md", "art-style.json")
    lay(folder, dict.fromkeys(dev_files, CANARY))
    lay(folder, {"index.html": "<script>fetch('ship.log')</script>", "ship.log": "Day 1"})
    lay(folder, {"upload.sh": f"BUTLER_API_KEY={'a1B2' * 10} butler push"})
    pack = packed(folder)
    assert why(pack) == {**dict.fromkeys(dev_files, "papers"), "upload.sh": "key"}
    assert set(texts(pack.folder)) == {"index.html", "ship.log"}


def test_a_path_that_climbs_above_the_root_is_brought_back(folder):
    lay(folder, {"index.html": '<script src="js/a.js"></script>', "res/a.png": "", "b.js": ""})
    lay(folder, {"js/a.js": "load('../res/a.png', '../res/no.png'); import('../b.js')"})
    mended = "load('./res/a.png', '../res/no.png'); import('../b.js')"
    assert texts(packed(folder).folder)["js/a.js"] == mended
