"""The built-in agent: its loop, and its file tools. Both run inside the sandbox.

This package uses only the standard library and relative imports: it is loaded by itself, with
nothing else of the studio in sight.
"""
