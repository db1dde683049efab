"""The games that the studio knows: finding, creating and naming them."""

from studio.games.library.library import Game, Library, game_folder, games_root

__all__ = ["Game", "Library", "game_folder", "games_root"]
