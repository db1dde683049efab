from studio.base.records.events import Checkpointed
from studio.chat.store.chat_store import ChatStore
from studio.pictures import finishing
from studio.pictures.finishing import Finished
from studio.share.page_kit.scenes import GameTexts
from studio.share.page_kit.texts import ai_answers, description, has_agent_built
from studio.workspace.generated.candidates import Candidates
from tests.support.machine import put


async def test_the_answers_about_ai_follow_what_the_studio_has_seen(workspace):
    def answers(by_agent=False):
        return [each.answer for each in ai_answers(game, by_agent=by_agent)]

    game = workspace.game
    assert answers() == ["No"] * 5
    assert answers(by_agent=True) == ["Yes", "Your call", "Your call", "Yes", "Yes"]
    Candidates(game.id).add(
        "a fox", "m", Finished(b"pixels", 1, 1, 1, False, bytes(finishing._THUMBNAIL_BYTES))
    )
    put(game.folder / "art/other.png", "PIXELS")
    assert answers() == ["Your call", "Your call", "No", "No", "No"]
    put(game.folder / "art/fox.png", "pixels")
    assert answers() == ["Yes", "Yes", "No", "No", "No"]
    assert "art/fox.png" in ai_answers(game, by_agent=False)[1].why


async def test_only_a_turn_that_changed_the_game_counts_as_the_agents_work(workspace):
    store = ChatStore()
    chat = store.sessions.create(workspace.game.id).id
    store.append(chat, "t", Checkpointed(id="a", moment="before", changed=True))
    assert not has_agent_built(store, [chat])
    store.append(chat, "t", Checkpointed(id="b", moment="after", changed=True))
    store.append(chat, "t", Checkpointed(id="b", moment="after"))
    assert has_agent_built(store, [chat])
    store.close()


async def test_the_description_takes_the_opening_of_notes_as_windows_saves_them(workspace):
    notes = "# Fox\r\n\r\nA fox\r\nruns.\r\n\r\n| File |".encode("utf-16")
    (workspace.game.folder / "NOTES.md").write_bytes(notes)
    text = description(workspace.game, GameTexts(controls=("Space: Jump",)))
    assert text == "fox\n\nA fox runs.\n\nControls\n- Space: Jump"
