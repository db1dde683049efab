"""The art library: packs of sprites, icons, fonts and sounds that any game may take from."""
