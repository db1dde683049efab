## Stands in for the renderer, which tells nodes that they are on the screen only as it draws.
extends RefCounted

const EVERY_FRAMES = 3
const ENABLED_MODES = [Node.PROCESS_MODE_INHERIT, Node.PROCESS_MODE_ALWAYS, Node.PROCESS_MODE_WHEN_PAUSED]

var _is_on_screen := {}  ## For each notifier in the tree.


func _init(tree: SceneTree):
	tree.node_added.connect(_note)


func after_frame():
	RenderingServer.frame_post_draw.emit()
	if Engine.get_process_frames() % EVERY_FRAMES == 0:
		for notifier in _is_on_screen.keys():
			if _is_on_screen.has(notifier) and _is_on_screen[notifier] != _can_be_seen(notifier):
				_tell(notifier, not _is_on_screen[notifier])


## Keeps the renderer from saying the same again, while it draws a picture.
func set_muted(is_muted: bool):
	for notifier in _is_on_screen:
		notifier.set_block_signals(is_muted)


func _note(node: Node):
	if node is VisibleOnScreenNotifier2D or node is VisibleOnScreenNotifier3D:
		_is_on_screen[node] = false
		node.tree_exiting.connect(func(): _is_on_screen.erase(node), CONNECT_ONE_SHOT)


func _tell(notifier: Node, is_seen: bool):
	_is_on_screen[notifier] = is_seen
	if notifier is VisibleOnScreenEnabler2D or notifier is VisibleOnScreenEnabler3D:
		var enabled := notifier.get_node_or_null(notifier.enable_node_path)
		if enabled:
			enabled.process_mode = ENABLED_MODES[notifier.enable_mode] if is_seen else Node.PROCESS_MODE_DISABLED
	notifier.emit_signal("screen_entered" if is_seen else "screen_exited")


func _can_be_seen(notifier: Node) -> bool:
	if not notifier.is_visible_in_tree():
		return false
	if notifier is VisibleOnScreenNotifier2D:
		var rect: Rect2 = notifier.get_global_transform_with_canvas() * notifier.rect
		return rect.intersects(notifier.get_viewport_rect(), true)
	var camera := notifier.get_viewport().get_camera_3d()
	if camera == null:
		return false
	var box: AABB = notifier.global_transform * notifier.aabb
	return camera.get_frustum().all(func(side): return not side.is_point_over(box.get_support(-side.normal)))
