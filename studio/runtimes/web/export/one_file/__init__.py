"""Makes one page of a whole game, which plays from a disk with no server.

The page holds every file in base64, and the script in `loader/`, which answers the game's requests.
"""
