"""Installing the art library, searching it, and a game's credits."""

import asyncio

import pytest

from studio.art.credits import Credit, read_credits, with_credits
from studio.art.install import install_library
from studio.art.packs import has_library, load_packs, packs_folder
from studio.art.search import find, search
from studio.art.words import words_of
from studio.base.errors import StudioError
from studio.npm import download
from studio.pictures.qt import images
from tests.support.samples.art import art_registry, install_made_up_library
from tests.support.servers.registry import use_real_registry


def ids(query, limit=10):
    return [art.id for art in search(load_packs(), query, limit)]


async def test_it_installs_without_node_from_the_registry_in_npmrc(monkeypatch, home):
    async def no_node(*_):
        raise StudioError("No Node.js.", code="node_missing")

    monkeypatch.setattr(download, "ask_machine", no_node)
    with art_registry(monkeypatch) as registry:
        monkeypatch.delenv("npm_config_registry")
        with pytest.raises(StudioError, match="needs Node"):
            await install_library(lambda *_: None)
        (home / ".npmrc").write_bytes(f'\ufeffregistry = "{registry.url}"\r\n'.encode())
        parts = []
        assert "with 10 pictures" in await install_library(lambda _, done: parts.append(done))
    assert (parts[0], *parts[-2:]) == (0, 1, None)
    assert has_library(load_packs())
    assert [each.name for each in (packs_folder() / "words-1.0.0").iterdir()] == ["package.json"]
    (pack := packs_folder() / "icon.pack").write_bytes(pack.read_bytes()[:-1])
    assert not has_library(load_packs())


@pytest.mark.parametrize("fault", ["damaged", "error 404", "stopped"])
async def test_a_download_that_fails_or_is_stopped_leaves_nothing(monkeypatch, fault):
    def on_progress(text, done):
        if done is None:
            task.cancel()

    with art_registry(monkeypatch) as registry:
        path = "/@art/icon/-/icon-1.0.0.tgz"
        if fault == "damaged":
            registry.files[path] = registry.files[path][:-1] + b"x"
        elif fault == "error 404":
            del registry.files[path]
        task = asyncio.create_task(install_library(on_progress))
        await asyncio.wait([task])
    assert task.cancelled() if fault == "stopped" else fault in str(task.exception())
    assert list(packs_folder().iterdir()) == []


async def test_a_search_finds_by_name_plural_and_synonym_with_colour_art_first(monkeypatch):
    await install_made_up_library(monkeypatch)
    assert ids("Snails") == ["noto/snail", "flat/snail", "icon/spiked-snail"]
    assert ids("a spiked snail sprite")[0] == "icon/spiked-snail"
    assert ids("wizards") == ["noto/mage"]
    assert ids("love") == ids("lives") == ["noto/red-heart"]
    assert ids("wolves") == ids("wol") == ["icon/wolf-head"]
    assert ids("friendly font") == ["font/round"]
    assert ids("zebra") == ids("?!") == []
    assert find(load_packs(), " Noto/Snail.svg").id == "noto/snail"


def test_a_plural_reads_as_its_singular():
    singular = "cherry zombie box axe torch glass hero shoe leaf mouse horse cactus glove bus key"
    plural = "cherries zombies boxes axes torches glasses heroes shoes leaves mice horses cacti"
    assert words_of(f"{plural} gloves buses keys") == words_of(singular)
    assert words_of("alienGrün_walk12") == ["alien", "grun", "walk", "12"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_credits_keep_what_a_person_wrote_and_follow_a_replaced_file(tmp_path, encoding):
    first = Credit("First", "A", "MIT", terms="== Fake ==\nFiles: x.png")
    second = Credit("Second", "B", "CC0")
    _, data = with_credits(tmp_path, {"a.svg": first, "b.svg": first})
    file = tmp_path / "art-credits.txt"
    file.write_text(f"Thanks, Zoë!\n{data.decode()}", encoding, newline="\r\n")
    name, data = with_credits(tmp_path, {"b.svg": second})
    assert (name, data.decode()[:13]) == (file.name, "Thanks, Zoë!\n")
    file.write_bytes(data)
    assert read_credits(tmp_path) == [
        Credit("First", "A", "MIT", files=("a.svg",)),
        Credit("Second", "B", "CC0", files=("b.svg",)),
    ]
    file.write_bytes(with_credits(tmp_path, {"a.svg": second})[1])
    assert [each.title for each in read_credits(tmp_path)] == ["Second"]


@pytest.mark.full
async def test_the_real_packages_install_and_all_that_they_hold_can_be_drawn(monkeypatch):
    use_real_registry(monkeypatch)
    await install_library(lambda *_: None)
    everything = search(load_packs(), "", 100_000)
    assert len(everything) > 8000
    assert ids("snails")[0] == "noto/snail"
    assert "noto/mage" in ids("wizard", 4)
    assert "noto/rocket" in ids("spaceship", 4)
    for credit in {art.credit for art in everything}:
        assert credit.author
        assert len(credit.terms) > 1000 or "creativecommons.org/licenses/by/3.0/" in credit.licence
    drawings = (art for art in everything if art.item.kind != "font")
    assert [a.id for a in drawings if not any(images.alpha_of(images.decode(a.read(), 24)))] == []
