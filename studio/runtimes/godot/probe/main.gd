## The main loop of a probed game, given to Godot's --script. It loads the rest of the probe.
##
## A project may make errors of GDScript's warnings, so this file alone gives no cause for one.
## A game's class_name would hide a constant of the probe's, so those for scripts begin with Playpen.
extends SceneTree

signal frame_ended
signal finalized

const _WARNINGS: String = "debug/gdscript/warnings/enable"

var _orders: Object


func _init() -> void:
	var own: Script = get_script()
	var orders: GDScript = load_leniently(own.resource_path.get_base_dir().path_join("orders.gd"))
	if orders.can_instantiate():
		_orders = orders.new(self)
	else:
		quit(1)


func _process(_delta: float) -> bool:
	# A timer fires after every node's _process, and a deferred call after their redraws.
	var timer: SceneTreeTimer = create_timer(0, true, false, true)
	var _error: int = timer.timeout.connect(frame_ended.emit, CONNECT_DEFERRED)
	return false


func _finalize() -> void:
	finalized.emit()


func load_leniently(path: String) -> GDScript:
	var warned: bool = set_warnings(false)
	var script: GDScript = load(path)
	warned = set_warnings(warned)
	return script


## Switches GDScript's warnings on or off, and returns how they were.
func set_warnings(on: bool) -> bool:
	var before: bool = ProjectSettings.get_setting(_WARNINGS, true)
	ProjectSettings.set_setting(_WARNINGS, on)
	ProjectSettings.settings_changed.emit()
	return before
