"""Small Godot games, and the real Godot that ./packaging/test installs."""

import os
from pathlib import Path

from tests.support.machine import put

GODOT_BIN = Path(__file__).resolve().parents[3] / ".tools/godot/bin"
PROJECT = """config_version=5
[application]
run/main_scene="res://main.tscn"
[display]
window/size/viewport_width=400
window/size/viewport_height=300
"""
BOX = """extends Node2D
var x := 100.0
func _process(delta):
	x += Input.get_axis("ui_left", "ui_right") * 100 * delta
	queue_redraw()
func _draw():
	draw_rect(Rect2(x, 200, 40, 40), Color.GOLD)
"""


def use_godot(monkeypatch):
    monkeypatch.setenv("PATH", f"{GODOT_BIN}{os.pathsep}{os.environ['PATH']}")


def scene_with(script):
    return (
        f'[gd_scene format=3]\n[ext_resource type="Script" path="res://{script}" id="1"]\n'
        '[node name="Main" type="Node2D"]\nscript = ExtResource("1")\n'
    )


def write_game(folder, script=BOX, settings="", files=None):
    """Write a game whose main scene is one node with this script."""
    own = {
        "project.godot": PROJECT + settings,
        "main.tscn": scene_with("main.gd"),
        "main.gd": script,
    }
    for path, content in (own | (files or {})).items():
        put(folder / path, content)
    return folder
