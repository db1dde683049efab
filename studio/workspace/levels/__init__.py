"""The tile maps in a game's levels.json."""
