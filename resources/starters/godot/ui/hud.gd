class_name Hud
extends CanvasLayer
## The hearts, the pearls, the score, the pause button and the level's name.

signal pause_pressed

var _fading: Tween


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("pause"):
		pause_pressed.emit()


func show_numbers(hearts: int, pearls: int, pearl_count: int, score: int) -> void:
	var row: HBoxContainer = %Hearts
	var most := maxi(hearts, Tweaks.value("hearts"))
	while row.get_child_count() < most:
		row.add_child(row.get_child(0).duplicate())
	for heart: Control in row.get_children():
		heart.visible = heart.get_index() < most
		heart.modulate = Color.WHITE if heart.get_index() < hearts else Color(0, 0, 0.2, 0.4)
	%Pearls.text = "%d / %d" % [pearls, pearl_count]
	%Score.text = str(score)
	%Banner.visible = not get_tree().paused


func announce(title: String, hint: String) -> void:
	%Title.text = title
	%Hint.text = hint
	if _fading:
		_fading.kill()
	%Banner.modulate.a = 1
	_fading = create_tween()
	_fading.tween_property(%Banner, "modulate:a", 0.0, 0.5).set_delay(2.5)


func _on_pause_button_pressed() -> void:
	pause_pressed.emit()
