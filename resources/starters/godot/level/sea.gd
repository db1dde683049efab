class_name Sea
extends Node2D
## Draws the sky, the water, its waves and the rays of light.

const COLOURS: Dictionary[String, Dictionary] = {
	"day": {"sky": "#8fd8ff", "haze": "#e6f9ff", "top": "#3fd6e0", "deep": "#2196d3", "cloud": "#fff"},
	"sunset": {"sky": "#ff8fa3", "haze": "#ffdc9c", "top": "#4fb9cf", "deep": "#6480d2", "cloud": "#fff0dc"},
	"night": {"sky": "#10143f", "haze": "#45408f", "top": "#1d5c9c", "deep": "#152c66", "cloud": "#6660b0"},
}
const BEYOND := 2000.0  ## How far it reaches past the level.
const LIT_DEPTH := 300.0  ## Deeper water is the clear colour, which costs nothing to draw.
const WAVE_LENGTH := 160.0

var _area: Rect2
var _colours: Dictionary = COLOURS.day
var _waves := Line2D.new()


func fill(level: Rect2, sea: String) -> void:
	_area = level
	_colours = COLOURS.get(sea, COLOURS.day)
	RenderingServer.set_default_clear_color(_colours.deep)
	$Clouds.modulate = Color(_colours.cloud)
	$FarReef.modulate = Color(Color(_colours.deep).darkened(0.35), 0.4)
	$FarReef/Shape.position.y = level.end.y
	var bubbles: CPUParticles2D = $Bubbles
	bubbles.position = level.get_center() + Vector2(0, 90)
	bubbles.emission_rect_extents = level.size / 2 - Vector2(0, 90)
	_add_waves()


func _draw() -> void:
	_draw_band(-BEYOND, -260, _colours.sky, _colours.sky)
	_draw_band(-260, 0, _colours.sky, _colours.haze)
	_draw_band(0, LIT_DEPTH, _colours.top, _colours.deep)
	var light := Color(1, 1, 1, 0.14)
	var none := Color(1, 1, 1, 0)
	for x in range(-200, int(_area.end.x) + 400, 270):
		var wide := 50 + 30 * sin(x)
		var ray := [Vector2(x, 0), Vector2(x + wide, 0), Vector2(x + wide * 2 - 120, LIT_DEPTH), Vector2(x - 120, LIT_DEPTH)]
		draw_polygon(ray, [light, light, none, none])


func _draw_band(top: float, bottom: float, above: Color, below: Color) -> void:
	var right := _area.end.x + BEYOND
	var corners := [Vector2(-BEYOND, top), Vector2(right, top), Vector2(right, bottom), Vector2(-BEYOND, bottom)]
	draw_polygon(corners, [above, above, below, below])


func _add_waves() -> void:
	_waves.width = 12
	_waves.default_color = Color(_colours.top).lightened(0.55)
	_waves.antialiased = true
	for x in range(-800, int(_area.end.x) + 800, 16):
		_waves.add_point(Vector2(x, 4 * sin(x * TAU / WAVE_LENGTH)))
	add_child(_waves)
	create_tween().set_loops().tween_property(_waves, "position:x", WAVE_LENGTH, 4).from(0)
