## What the game shows: its text, its controls and its pictures.
extends RefCounted

const MAX_SIDE = 960
const MAX_LINES = 200
const MAX_PARTICLE_SECONDS = 3.0
const SMALL = Vector2i(48, 36)

var can_draw := DisplayServer.get_name() != "headless"

var _root: Window
var _drawn_at := 0


func _init(root: Window):
	_root = root


## Turns a place, from 0 to 1 across the game's picture, into the window's pixels.
func pixel_of(place: Vector2) -> Vector2:
	return _root.get_final_transform() * (place * (_root.get_visible_rect().size - Vector2.ONE))


## Lists {kind, label, at} for each button, field and text that can be seen.
func controls() -> Array:
	var found := []
	for node in _root.find_children("*", "Control", true, false) + _dialog_buttons():
		var label := _text_of(node)
		var kind := "button" if node is BaseButton else "drawn"
		if node is LineEdit or node is TextEdit:
			kind = "field"
		elif kind == "button" and (node.disabled or label.is_empty()):
			kind = "drawn" if node.disabled else kind
			label = label if label or node.disabled else String(node.name).capitalize()
		if (label or kind != "drawn") and found.size() < MAX_LINES and _is_shown(node):
			var at := _place_of(node)
			if Rect2(0, 0, 1, 1).has_point(at):
				found.append({"kind": kind, "label": label.left(500), "at": [at.x, at.y]})
	return found


func lines() -> Array:
	var found := controls().map(func(each): return each.label)
	for node in _root.find_children("*", "Label3D", true, false).slice(0, MAX_LINES):
		if node.is_visible_in_tree():
			found.append(node.atr(node.text).left(500))
	return found.filter(func(line): return line != "")


## Finds the control that says this: an exact match before a part, and a button before other text.
func place_of_text(text: String):
	var wanted := text.strip_edges().to_lower()
	var best = null
	var best_rank := -1
	for each in controls():
		var rank := 2 * int(each.label.to_lower() == wanted) + int(each.kind != "drawn")
		if wanted in each.label.to_lower() and rank > best_rank:
			best = Vector2(each.at[0], each.at[1])
			best_rank = rank
	return best


func draw(on_display := false):
	_catch_up_particles()
	RenderingServer.force_draw(on_display, 1.0 / 60)


## Draws the present frame. `small` and `digest` are for comparing two pictures.
func picture(label: String, is_kept := true) -> Dictionary:
	draw()
	var image := _root.get_texture().get_image()
	image.convert(Image.FORMAT_RGB8)
	var pixels := image.get_data()
	var is_flat := pixels.slice(3) == pixels.slice(0, -3)  # Each pixel is like the one before.
	var shot = {"label": label.left(100), "digest": hash(pixels), "is_flat": is_flat}
	var shrink := float(MAX_SIDE) / maxi(image.get_width(), image.get_height())
	if shrink < 1:
		var size := (Vector2(image.get_size()) * shrink).round().maxf(1)
		image.resize(int(size.x), int(size.y), Image.INTERPOLATE_BILINEAR)
	if is_kept:
		shot.png = Marshalls.raw_to_base64(image.save_png_to_buffer())
	image.resize(SMALL.x, SMALL.y, Image.INTERPOLATE_TRILINEAR)
	image.clear_mipmaps()
	shot.small = Marshalls.raw_to_base64(image.get_data())
	return shot


## Gives the GPU's particles, which move only as they are drawn, the time that they have missed.
func _catch_up_particles():
	var seconds := (Engine.get_process_frames() - _drawn_at) / 60.0
	_drawn_at = Engine.get_process_frames()
	for type in ["GPUParticles2D", "GPUParticles3D"]:
		for each in _root.find_children("*", type, true, false):
			if not each.one_shot:
				each.request_particles_process(minf(seconds, minf(each.lifetime, MAX_PARTICLE_SECONDS)))


func _dialog_buttons() -> Array:
	var dialogs := _root.find_children("*", "AcceptDialog", true, false)
	return dialogs.map(func(dialog): return dialog.get_ok_button())


func _text_of(node: Control) -> String:
	if node is RichTextLabel:
		return node.get_parsed_text().strip_edges()
	if node is LineEdit or node is TextEdit:
		return node.text if node.text else node.atr(node.placeholder_text)
	if node is Label or node is Button or node is LinkButton:
		return node.atr(node.text).strip_edges()
	return ""


func _is_shown(control: Control) -> bool:
	var above: Node = control
	while above:
		if (above is CanvasItem and above.modulate.a < 0.05) or (above is Window and not above.visible):
			return false
		above = above.get_parent()
	return control.is_visible_in_tree()


func _place_of(control: Control) -> Vector2:
	var at := control.get_global_transform_with_canvas() * (control.size / 2)
	var viewport := control.get_viewport()
	if viewport != _root:
		if viewport is SubViewport and viewport.get_parent() is not SubViewportContainer:
			return -Vector2.ONE
		at = _root.get_screen_transform().affine_inverse() * viewport.get_screen_transform() * at
	return at / _root.get_visible_rect().size
