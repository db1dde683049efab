"""Visits each scene that a game offers in `window.playpen.scenes`."""

from studio.base.playtest import MAX_SCENE_PICTURES
from studio.runtimes.web.driver.tab import Tab
from studio.runtimes.web.playtest.browser.notes import Notes

MAX_NAME = 100


async def visit_scenes(tab: Tab, notes: Notes) -> None:
    names: list[str] = []
    async with notes.watching(tab):
        names = (await tab.order("observe"))["scenes"]
    for name in names:
        shown = name[:MAX_NAME]
        notes.scenes.append(shown)
        async with notes.watching(tab, f"in the scene “{shown}”"):
            await tab.order("scene", name)
            await tab.order("wait", 0.5)
        if not tab.can_show_game:
            return
        async with notes.watching(tab, f"in the scene “{shown}”"):
            screenshot = await tab.look()
            if len(notes.scene_pictures) < MAX_SCENE_PICTURES:
                notes.scene_pictures.append(screenshot.picture)
            await tab.order("press", ["ArrowRight", "KeyD", "Space"], 0.3)
        if not tab.can_show_game:
            return
