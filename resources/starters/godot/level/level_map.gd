class_name LevelMap
extends RefCounted
## One level of levels.json, which the creator can paint.

const TILE := 64
const ROCK := "#"
const WATER := " "

var title: String
var hint: String
var sea: String  ## A key of Sea.COLOURS.
var size: Vector2i
var rows: Array[String] = []


static func load_all() -> Array[LevelMap]:
	var file: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://levels.json"))
	var maps: Array[LevelMap] = []
	for entry: Dictionary in file.levels:
		maps.append(LevelMap.new(entry, maps.size() + 1))
	return maps


static func centre_of(cell: Vector2i) -> Vector2:
	return (Vector2(cell) + Vector2(0.5, 0.5)) * TILE


func _init(entry: Dictionary, number: int) -> void:
	title = entry.get("name", "Level %d" % number)
	hint = entry.get("hint", "")
	sea = entry.get("sea", "day")
	for row: String in entry.rows:
		size = Vector2i(maxi(size.x, row.length()), size.y + 1)
	for row: String in entry.rows:
		rows.append(row.rpad(size.x, WATER))
	_require("F")
	_require("C")


## Beyond its sides and its bottom, the map goes on as it ends.
func at(cell: Vector2i) -> String:
	var inside := cell.clamp(Vector2i.ZERO, size - Vector2i.ONE)
	return WATER if cell.y < 0 else rows[inside.y][inside.x]


func _require(symbol: String) -> void:
	if symbol in "".join(rows):
		return
	push_warning("%s has no “%s”, so one was put in the water." % [title, symbol])
	for y in size.y:
		if WATER in rows[y]:
			rows[y][rows[y].find(WATER)] = symbol
			return
