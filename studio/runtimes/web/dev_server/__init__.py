"""Makes a game playable: as its files stand, through its dev server, or from a fresh build."""
