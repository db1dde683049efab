"""Gets a game to other people: to a phone, to a link, and onto a page with pictures and words.

Only the window and the commands import this package, so nothing that an agent can call publishes.
"""
