"""Lays out and checks the files of a browser game's export. `build_export` has the steps."""
