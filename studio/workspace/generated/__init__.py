"""Generated pictures for one game: its style, the making of candidates, and keeping them."""
