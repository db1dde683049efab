"""The built-in agent: its loop, and its file tools. Both run inside the sandbox.

This package is loaded by itself, with nothing else of the studio in sight, so its imports are
relative. It uses the standard library and `saved_text.LIBRARY`. On Windows it runs on WSL's Python,
where that library's compiled parts cannot load, so the library has to work without them.
"""
