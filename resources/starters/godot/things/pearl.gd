class_name Pearl
extends Area2D
## Bobs until the fish takes it.

signal collected


func _ready() -> void:
	var bob := create_tween().set_loops().set_trans(Tween.TRANS_SINE)
	for height: float in [-5.0, 5.0]:
		bob.tween_property($Sprite, "position:y", height, randf_range(0.7, 1.0))


func _on_body_entered(_fish: Node2D) -> void:
	collected.emit()
	queue_free()
