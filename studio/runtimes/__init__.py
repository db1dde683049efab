"""What plays a game. `interface` says what a runtime does, and `detect` picks one."""

BROWSER_PROBE = "studio.runtimes.web.preview.qt.probe"
"""The module that tries the window's browser, as a process of its own."""
NO_NAMESPACES_STATUS = 3
"""How that probe exits if the browser runs without the namespaces of its sandbox."""
