"""A game's plan: its features, who may change them, and what is proven."""
