class_name PlaypenSvgLoader
extends ResourceFormatLoader
## Makes the texture that an import would make of an SVG file. Godot finds it by its class name.


func _get_recognized_extensions() -> PackedStringArray:
	return ["svg"]


func _handles_type(type: StringName) -> bool:
	return ClassDB.is_parent_class("ImageTexture", type)


func _get_resource_type(path: String) -> String:
	return "ImageTexture" if path.get_extension() == "svg" else ""


func _load(path: String, _original: String, _threads: bool, _cache_mode: int) -> Variant:
	var image := Image.new()
	var error := image.load_svg_from_buffer(FileAccess.get_file_as_bytes(path))
	if error:
		return error
	image.fix_alpha_edges()
	image.generate_mipmaps()
	return ImageTexture.create_from_image(image)
