## Starts the game, and reads what it offers: its state, its scenes and its nodes.
extends RefCounted

const MAX_STATE_BYTES = 64 * 1024
const MAX_DEPTH = 30
const MAX_SCENES = 40

var problem := ""  ## Why the last value could not be turned into JSON.

var _tree: SceneTree
var _offering: Array[Node] = []


func _init(tree: SceneTree):
	_tree = tree
	tree.node_added.connect(_note)


## Adds the main scene as Godot itself would, and says whether it could be loaded.
func start() -> bool:
	var packed = load(ProjectSettings.get_setting_with_override("application/run/main_scene"))
	return packed is PackedScene and _tree.change_scene_to_packed(packed) == OK


## Frees the scene, and gives each autoload a fresh script and fresh children.
##
## Compiled scripts hold the autoloads themselves, so those cannot be replaced.
func reset():
	var autoloads := {}
	var children := _tree.root.get_children()
	children.reverse()
	for child in children:
		_tree.root.remove_child(child)
		if ProjectSettings.has_setting("autoload/" + child.name):
			autoloads[child] = child.get_script()
		else:
			child.free()
	for tween in _tree.get_processed_tweens():
		tween.kill()
	_tree.paused = false
	Engine.time_scale = 1
	var in_order := autoloads.keys()
	in_order.reverse()
	for autoload in in_order:
		_renew(autoload, autoloads[autoload])
	for autoload in in_order:
		_tree.root.add_child(autoload)


func node(path) -> Node:
	var from: Node = _tree.current_scene if _tree.current_scene else _tree.root
	return from.get_node_or_null(NodePath(path))


## Returns what the nodes' playpen_state() give, merged, or null if there is none.
func state():
	problem = ""
	var merged = null
	for each in _with("playpen_state"):
		var part = each.playpen_state()
		if part is not Dictionary:
			problem = "playpen_state() of %s gave no Dictionary." % each.name
			return null
		merged = part if merged == null else merged.merged(part)
	merged = plain(merged, "state")
	return null if problem else merged


func state_as_json():
	var now = state()
	var json = null if now == null else JSON.stringify(now, "", false)
	if json and json.length() > MAX_STATE_BYTES:
		problem = "The state is over %d KB." % (MAX_STATE_BYTES / 1024)
		return null
	return json


func scenes() -> Dictionary:
	var found := {}
	for each in _with("playpen_scenes"):
		var part = each.playpen_scenes()
		for name in part if part is Dictionary else {}:
			if found.size() < MAX_SCENES:
				found[str(name)] = part[name]
	return found


## Copies a value as JSON can hold it. With no `name` to complain of, anything else becomes text.
func plain(value, name := "", depth := 0):
	if depth > MAX_DEPTH:
		problem = "%s holds itself, or is nested too deeply." % name.left(60)
	if problem:
		return null
	match typeof(value):
		TYPE_NIL, TYPE_BOOL, TYPE_INT, TYPE_STRING:
			return value
		TYPE_FLOAT when is_finite(value):
			return value
		TYPE_VECTOR2, TYPE_VECTOR2I:
			return plain({"x": value.x, "y": value.y}, name, depth)
		TYPE_VECTOR3, TYPE_VECTOR3I:
			return plain({"x": value.x, "y": value.y, "z": value.z}, name, depth)
		TYPE_DICTIONARY:
			var copy := {}
			for key in value:
				copy[str(key)] = plain(value[key], name + "." + str(key) if name else "", depth + 1)
			return copy
		TYPE_FLOAT, TYPE_OBJECT, TYPE_CALLABLE, TYPE_SIGNAL when name:
			problem = "%s is %s, which JSON cannot hold." % [name, str(value).left(60)]
			return null
	if typeof(value) >= TYPE_ARRAY:
		return Array(value).map(func(item): return plain(item, name, depth + 1))
	return str(value)


## Lists the game's scripts, scenes and resources, but for add-ons and checks.
func files(folder := "res://") -> Array:
	var found := []
	if folder in ["res://addons", "res://checks"] or FileAccess.file_exists(folder.path_join(".gdignore")):
		return found
	for name in DirAccess.get_files_at(folder):
		if name.get_extension() in ["gd", "tscn", "tres"]:
			found.append(folder.path_join(name))
	for name in DirAccess.get_directories_at(folder):
		if not name.begins_with("."):
			found += files(folder.path_join(name))
	return found


func _note(added: Node):
	if added.has_method(&"playpen_state") or added.has_method(&"playpen_scenes"):
		if added not in _offering:
			_offering.append(added)
			added.tree_exiting.connect(func(): _offering.erase(added), CONNECT_ONE_SHOT)


func _with(method: StringName) -> Array:
	return _offering.filter(func(each): return each.has_method(method))


func _renew(autoload: Node, script):
	for link in autoload.get_incoming_connections():
		if link.signal.is_connected(link.callable):
			link.signal.disconnect(link.callable)
	for about in autoload.get_signal_list():
		for link in autoload.get_signal_connection_list(about.name):
			link.signal.disconnect(link.callable)
	for child in autoload.get_children():
		child.free()
	autoload.set_script(null)
	autoload.set_script(script)
	if autoload.scene_file_path:
		_take_over(autoload, load(autoload.scene_file_path).instantiate())
	autoload.request_ready()


func _take_over(autoload: Node, fresh: Node):
	var owned := fresh.find_children("*").filter(func(each): return each.owner == fresh)
	for each in owned:
		each.owner = null
	for child in fresh.get_children():
		child.reparent(autoload, false)
	for each in owned:
		each.owner = autoload
	for about in fresh.get_property_list():
		if about.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			autoload.set(about.name, fresh.get(about.name))
	for link in fresh.get_incoming_connections():
		if link.flags & CONNECT_PERSIST:
			var method := Callable(autoload, link.callable.get_method())
			link.signal.connect(method.bindv(link.callable.get_bound_arguments()), link.flags)
	fresh.free()
