"""The sandbox's inner interface: all that the studio may use beyond the public names.

It is not public, and may change with the studio. import-linter keeps the rest of the studio out of
the sandbox's other modules. Import each module by itself: this file loads none of them, which keeps
start-up fast and lets the WSL guest use those that it needs.
"""
