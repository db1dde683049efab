"""Lays out and checks the files of a browser game's export. `preparation` has the steps."""
