"""The one safe way to read and write in a game's folder, which is untrusted.

`folder` is the mechanism, and `lookup` states the policies for links and hidden names.
`game_files`, `visible_files` and `walk` each read under one of those policies.
"""
