class_name Level
extends Node2D
## Builds a level from its map, and holds the rules of pearls, bumps and the clam.

signal scored(points: int)
signal cleared

const POINTS: Dictionary[String, int] = {"pearl": 10, "bump": 25, "clam": 100}
const BURST := preload("res://things/burst.tscn")
## The scene for each symbol of levels.json.
const THINGS: Dictionary[String, PackedScene] = {
	"o": preload("res://things/pearl.tscn"),
	"J": preload("res://things/jellyfish.tscn"),
	"S": preload("res://things/shark.tscn"),
	"U": preload("res://things/urchin.tscn"),
}

var map: LevelMap
var pearl_count := 0
var pearls_found := 0

@onready var fish: Fish = $Fish
@onready var _clam: Clam = $Clam
@onready var _camera: FollowCamera = $Fish/Camera


func _ready() -> void:
	for y in map.size.y:
		for x in map.size.x:
			_place(map.rows[y][x], LevelMap.centre_of(Vector2i(x, y)))
	fish.bounds = Rect2(Vector2.ZERO, map.size * LevelMap.TILE)
	($Reef as Reef).build(map)
	($Sea as Sea).fill(fish.bounds, map.sea)
	_camera.keep_within(fish.bounds)
	if pearl_count == 0:
		_clam.open()


## Gives the level's part of the state that checks see.
func describe() -> Dictionary:
	return {
		"fish": {"x": fish.position.x, "y": fish.position.y, "puffed": fish.is_puffed()},
		"pearls_left": pearl_count - pearls_found,
		"clam_open": _clam.is_open,
	}


func _place(symbol: String, at: Vector2) -> void:
	if symbol == "F":
		fish.position = at
	elif symbol == "C":
		_clam.position = at
	elif symbol in THINGS:
		var thing: Node2D = THINGS[symbol].instantiate()
		thing.position = at
		$Things.add_child(thing, true)
		if thing is Pearl:
			pearl_count += 1
			thing.collected.connect(_on_pearl_collected.bind(thing))
		elif thing is Swimmer:
			thing.bumped.connect(_on_swimmer_bumped.bind(thing))


func _burst(at: Vector2, colour: Color, points := 0) -> void:
	var burst: Burst = BURST.instantiate()
	add_child(burst)
	burst.start(at, colour, "+%d" % points if points else "")
	if points:
		scored.emit(points)


func _on_pearl_collected(pearl: Pearl) -> void:
	pearls_found += 1
	Sound.play("pearl", mini(pearls_found, 10) - 5)
	_burst(pearl.position, Color.WHITE, POINTS.pearl)
	if pearls_found == pearl_count:
		Sound.play("open")
		_clam.open()
		fish.point_at(_clam)


func _on_swimmer_bumped(swimmer: Swimmer) -> void:
	Sound.play("bump")
	_camera.shake(5)
	_burst(swimmer.position, Color.PINK, POINTS.bump)


func _on_fish_hurt() -> void:
	Sound.play("hurt")
	_camera.shake(12)
	_burst(fish.position, Color.TOMATO)


func _on_clam_reached() -> void:
	Sound.play("cleared")
	fish.celebrate()
	_burst(_clam.position, Color.GOLD, POINTS.clam)
	create_tween().tween_callback(cleared.emit).set_delay(1.2)
