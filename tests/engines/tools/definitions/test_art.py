"""The tools with which the agent sees pictures, and finds and takes art."""

import json
from pathlib import Path

from PySide6.QtGui import QImage

from studio.art.credits import read_credits
from studio.art.packs import has_library, load_packs
from studio.base.records import events
from studio.runtimes.web.export.pack import Pack
from studio.sandbox.host.locations import tools_folder
from tests.support.guarding import set_rules
from tests.support.machine import put
from tests.support.samples.art import (
    art_registry,
    install_made_up_library,
    no_node_and_no_registry,
    sheet,
    svg,
)
from tests.support.servers.model_server import Call, Say
from tests.support.turns import edit, read


def look_for(query, **more):
    return Call("find_art", {"query": query, **more})


def use(*items):
    return Call(
        "use_art", {"items": [dict(zip(("id", "name", "color"), i, strict=False)) for i in items]}
    )


def together(*calls):
    return Say(calls=calls)


async def test_read_file_shows_a_picture_with_its_frames_unless_a_rule_hides_it(bench):
    for name in ("walk.png", "hero.PNG", "private.png"):
        (bench.folder / name).write_bytes(sheet(4, 2, 16))
    frames = [{"frame": {"x": x, "y": 0, "w": 32, "h": 32}, "duration": 80} for x in (0, 32)]
    meta = {"frameTags": [{"name": "run", "from": 0, "to": 1}]}
    put(bench.folder / "hero.json", "\ufeff" + json.dumps({"frames": frames, "meta": meta}))
    put(bench.folder / "dot.svg", svg("#00ff00"))
    put(bench.folder / "bad.png", "text")
    set_rules(bench.game.id, deny=[f"Read({bench.folder}/private.png)"])
    names = ("walk.png", "hero.PNG", "dot.svg", "bad.png", "private.png", "none.png")
    walk, hero, dot, *failed, edited = await bench.results(
        together(*map(read, names), edit("dot.svg", "#00ff00", "red")), "Done."
    )
    assert walk.text == (
        "A picture, 64×32, shown at 8×, transparent where you see a checkerboard. "
        "Likely 8 frames of 16×16, in 2 rows of 4."
    )
    assert hero.text.endswith("2 frames of 32×32, 2 to a row, 80 ms each. Animations: run 0–1.")
    assert dot.text == f"[An SVG, 32×32, shown at 16×, opaque.]\n{svg('#00ff00')}"
    assert [QImage.fromData(r.pictures[0].data).width() for r in (walk, hero, dot)] == [512] * 3
    assert [(each.status, each.pictures) for each in failed] == [("error", ())] * 3
    assert "not a PNG" in failed[0].text
    assert edited.status == "ok"


async def test_a_search_gets_the_library_by_one_card_and_shows_one_sheet(bench, monkeypatch):
    bench.answer_with("once")
    with art_registry(monkeypatch):
        found, none, wrong = await bench.results(
            together(
                look_for("snails, wizard, zebra"),
                look_for("wizard", pack="flat"),
                look_for("snail", pack="other"),
            ),
            "Done.",
        )
    assert [each.question.kind for each in bench.of(events.ApprovalRequested)] == ["art"]
    assert bench.of(events.Installed)[0].ok
    assert found.text.splitlines()[:3] == [
        "snails: noto/snail, flat/snail, icon/spiked-snail",
        "wizard: noto/mage",
        "zebra: nothing; try another word, or draw it",
    ]
    [picture] = found.pictures
    shown = QImage.fromData(picture.data)
    colours = [
        shown.pixelColor(62 + 124 * x, 46 + 124 * y).name() for x, y in ((0, 0), (2, 0), (0, 1))
    ]
    assert colours == ["#00ff00", "#ffffff", "#0000ff"]
    assert (none.status, none.pictures, wrong.status) == ("ok", (), "error")


async def test_with_no_node_the_same_card_gets_that_too_unless_the_profile_forbids_it(
    bench, monkeypatch, tmp_path
):
    with no_node_and_no_registry(monkeypatch, tmp_path / "programs"):
        for profile, answer in (("hermetic", "once"), ("default", "no"), ("default", "once")):
            assert not Path(tools_folder(), "node").exists()
            bench.new_chat()
            bench.chat.use_profile(profile)
            bench.answer_with(answer)
            [result] = await bench.results(look_for("wizard"), "Done.")
    [card] = bench.of(events.ApprovalRequested)
    assert "about 60 MB" in str(card.question)
    assert result.text.startswith("wizard: noto/mage")


async def test_after_a_no_the_agent_works_on_and_the_chat_does_not_ask_again(bench, monkeypatch):
    bench.answer_with("no")
    with art_registry(monkeypatch) as registry:
        for cards in (1, 0):
            [result] = await bench.results(look_for("snail"), "Done.")
            assert (result.status, len(bench.of(events.ApprovalRequested))) == ("ok", cards)
            assert "draw the art yourself" in result.text
        bench.new_chat()
        bench.answer_with("once")
        bench.chat.use_profile("hermetic")
        [result] = await bench.results(look_for("snail"), "Done.")
    assert "may not fetch it" in result.text
    assert (registry.requests, has_library(load_packs())) == ([], False)


async def test_art_is_copied_under_the_models_names_and_the_export_carries_its_credits(
    bench, monkeypatch, tmp_path
):
    await install_made_up_library(monkeypatch)
    put(bench.folder / "assets/mine.svg", "mine")
    set_rules(bench.game.id, deny=[f"Write({bench.folder}/assets/kept)"])
    wanted = ("flat/snail", "assets/hero.png"), ("icon/crown", "../ui/top score", "gold")
    wrong = {
        "The nearest are noto/snail": ("noto/big-snail",),
        "has assets/mine.svg already": ("noto/snail", "Mine"),
        "forbids changing": ("noto/snail", "kept/a"),
        "not a colour": ("icon/crown", "a", '"/><script>'),
        "a name of its own": ("noto/snail", "mage"),
    }
    first, swapped, *refused = await bench.results(
        together(
            use(*wanted, ("font/round",)),
            use(("noto/snail", "hero")),
            *(use(("noto/mage",), item) for item in wrong.values()),
        ),
        "Done.",
    )
    assert first.text.splitlines()[0] == "Wrote assets/hero.svg: 256×256 px"
    assert swapped.text.startswith("Replaced assets/hero.svg")
    assert [why for why, each in zip(wrong, refused, strict=True) if why not in each.text] == []
    names = sorted(each.name for each in (bench.folder / "assets").rglob("*.*"))
    assert names == ["hero.svg", "mine.svg", "round.woff2", "top-score.svg"]
    assert 'fill="gold"' in (bench.folder / "assets/ui/top-score.svg").read_text()
    assert [(each.title, each.files) for each in read_credits(bench.folder)] == [
        ("Icons", ("assets/ui/top-score.svg",)),
        ("Round", ("assets/round.woff2",)),
        ("Rich", ("assets/hero.svg",)),
    ]
    put(bench.folder / "dist/index.html", "<p>A built game")
    pack = Pack(bench.folder, bench.folder / "dist", "index.html", tmp_path / "packed", None)
    carried = (pack.folder / "ART-CREDITS.txt").read_text()
    for words in ("The whole Apache text.", "The font's own terms.", "licenses/by/3.0/"):
        assert words in carried


async def test_a_profile_asks_before_art_is_copied_or_forbids_it(bench, monkeypatch):
    await install_made_up_library(monkeypatch)
    for profile, answer, is_copied in (
        ("read-only", "once", False),
        ("careful", "no", False),
        ("careful", "once", True),
    ):
        bench.new_chat()
        bench.chat.use_profile(profile)
        bench.answer_with(answer)
        await bench.results(use(("noto/snail", "hero")), "Done.")
        assert (bench.folder / "assets/hero.svg").exists() == is_copied
    [card] = bench.of(events.ApprovalRequested)
    assert "assets/hero.svg" in card.question.shown
