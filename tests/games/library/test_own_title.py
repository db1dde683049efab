from studio.core import Studio
from studio.games.library.own_title import adopt_title
from studio.games.library.starters import starters


async def test_a_game_follows_its_own_title_until_the_creator_names_it(home):
    async with Studio(services=()) as studio:
        library, game = studio.library, studio.game_from_idea("quiero un juego de gatos")

        def name_after(title, of=game):
            adopt_title(library, of, title)
            return library.get(of.id).name

        for no_title in ("", "Game", starters()[0].game_name, "x" * 500, "\x00"):
            assert name_after(no_title) == "Quiero Un Juego"
        assert name_after(" Gatos\nlocos ") == "Gatos locos"
        assert name_after("Gatos 2") == "Gatos 2"
        for taken_back in ("Gatos", starters()[0].game_name):
            assert name_after(taken_back) == taken_back
        library.rename(game, "Mine")
        assert name_after("Gatos 3") == "Mine"
        (folder := home / "my own").mkdir()
        assert name_after("Gatos", studio.open_game(folder)) == "my own"
