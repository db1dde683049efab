from tests.support.machine import put


async def test_one_file_is_saved_with_what_it_loads(creator, page, folder, home):
    put(folder / "index.html", '<h1>Fox</h1><script type="module" src="fox.js"></script>')
    put(folder / "fox.js", "document.title = 'Fox'")
    await creator.click("Share")
    await creator.click("One file")
    await page("Export as one file")
    earlier, other = put(home / "earlier.html", "mine"), put(home / "game.html", "mine")
    await creator.fill("Save as", "earlier")
    await creator.click("Export")
    await page("Replace these files?")
    await creator.fill("Save as", "game")
    await creator.click("Save")
    await page("\ngame.html")
    assert other.read_text() == "mine"
    await creator.click("Save")
    await page("It plays by double click, with no internet")
    assert "game.html (2 files" in creator.words()
    await creator.click("Done")
    assert [path.name for path in home.glob("game?*")] == ["game.html"]
    assert earlier.read_text() == "mine" != other.read_text()
