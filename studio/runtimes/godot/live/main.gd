## The main loop of a game in the Play tab, given to Godot's --script. It loads the rest.
##
## A project may make errors of GDScript's warnings, so this file alone gives no cause for one.
extends SceneTree

const _WARNINGS: String = "debug/gdscript/warnings/enable"

var _stage: Object


func _init() -> void:
	var own: Script = get_script()
	var warned: bool = ProjectSettings.get_setting(_WARNINGS, true)
	_set_warnings(false)
	var stage: GDScript = load(own.resource_path.get_base_dir().path_join("stage.gd"))
	_set_warnings(warned)
	if not stage.can_instantiate():
		var _killed: int = OS.kill(OS.get_process_id())
	_stage = stage.new(self)


func _initialize() -> void:
	var _started: Variant = _stage.call("start")


func _finalize() -> void:
	var _ended: Variant = _stage.call("end")


func _set_warnings(on: bool) -> void:
	ProjectSettings.set_setting(_WARNINGS, on)
	ProjectSettings.settings_changed.emit()
