from tests.support.guarding import set_rules
from tests.support.inspection import flaws
from tests.support.machine import put
from tests.support.turns import run


async def test_a_creator_takes_back_what_the_agent_did_outside_the_game(talker, server, home):
    hero = put(home / "art/hero.txt", "painted")
    set_rules(allow=[f"Write({hero.parent})"])
    server.steps = [run(f"rm {hero}; touch a.txt"), "Tidied."]
    await talker.say("tidy up")
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.sees("What the agent changed in ~/art is rewound from Changes")
    await talker.click("Cancel")

    await talker.open_tab("Changes")
    await talker.find("Outside the game…")
    await talker.click("Outside the game…")
    rows = await talker.find("Changes outside the game")
    assert rows.item(0).text().endswith("The agent changed hero.txt in ~/art")
    assert flaws(talker.front) == []
    await talker.click("Go back to before this…")
    await talker.sees("Rewind this folder?")
    await talker.click("Rewind")
    await talker.sees("~/art has been rewound.")
    assert hero.read_text() == "painted"
    rows = await talker.find("Changes outside the game")
    assert rows.item(0).text().endswith("You rewound hero.txt in ~/art")
    await talker.click("Close")
    await talker.open_tab("Safety")
    await talker.sees("It is saved first")
