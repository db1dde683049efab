"""Turns a Godot game into a program or a web site: `building` makes it, `prepare` checks it."""
