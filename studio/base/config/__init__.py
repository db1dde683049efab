"""The files that a person may edit: how they are read and changed, the settings and the rules."""
