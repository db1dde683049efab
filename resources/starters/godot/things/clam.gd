class_name Clam
extends Area2D
## The end of a level. It sleeps until it is opened.

signal reached

const OPEN := preload("res://art/clam_open.svg")

var is_open := false

@onready var _sprite: Sprite2D = $Sprite


func open() -> void:
	is_open = true
	set_deferred("monitoring", true)
	_sprite.texture = OPEN
	$Sparkles.emitting = true
	var pop := create_tween().set_trans(Tween.TRANS_ELASTIC).set_ease(Tween.EASE_OUT)
	pop.tween_property(_sprite, "scale", _sprite.scale, 0.8).from(_sprite.scale * 0.6)


func _on_body_entered(_fish: Node2D) -> void:
	set_deferred("monitoring", false)
	reached.emit()
