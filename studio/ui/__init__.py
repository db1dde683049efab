"""The window. Widgets show state and start named operations; the Studio does the work."""
