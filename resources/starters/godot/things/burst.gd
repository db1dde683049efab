class_name Burst
extends CPUParticles2D
## A burst of sparks, with words that rise from it.


func start(at: Vector2, colour: Color, words: String) -> void:
	position = at
	color = colour
	emitting = true
	var label: Label = $Words
	label.text = words
	var rise := create_tween()
	rise.tween_property(label, "position:y", -40.0, 0.6).as_relative()
	rise.tween_property(label, "modulate:a", 0.0, 0.25)
	rise.tween_callback(queue_free)
