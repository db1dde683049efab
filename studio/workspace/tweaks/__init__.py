"""A game's tweaks.json: the numbers, colours and switches that the creator tunes by hand."""
