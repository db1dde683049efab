"""A game's pictures, sounds and fonts: finding them, bringing more in, and seeing them saved."""
