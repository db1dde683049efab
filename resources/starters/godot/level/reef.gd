class_name Reef
extends Node2D
## Lays the rock tiles, and grows plants on them.

const MARGIN := 8  ## Tiles beyond the map, for a window that is larger than the level.
const PLANTS: Array[Texture2D] = [
	preload("res://art/kelp.svg"),
	preload("res://art/coral.svg"),
	preload("res://art/sponge.svg"),
	preload("res://art/kelp.svg"),
	preload("res://art/starfish.svg"),
]
## In rock.svg a tile's number is the sum of its open sides. Those from 16 on are inner rock.
const SIDES: Dictionary[Vector2i, int] = {
	Vector2i.UP: 1, Vector2i.RIGHT: 2, Vector2i.DOWN: 4, Vector2i.LEFT: 8
}

var _random := RandomNumberGenerator.new()

@onready var _rock: TileMapLayer = $Rock


func build(map: LevelMap) -> void:
	_random.seed = map.title.hash()
	for y in map.size.y + MARGIN:
		for x in range(-MARGIN, map.size.x + MARGIN):
			if map.at(Vector2i(x, y)) == LevelMap.ROCK:
				_lay(map, Vector2i(x, y))


func _lay(map: LevelMap, cell: Vector2i) -> void:
	var tile := 0
	for side in SIDES:
		if map.at(cell + side) != LevelMap.ROCK:
			tile += SIDES[side]
	if map.at(cell + Vector2i.UP) == LevelMap.WATER and cell.y > 0 and _random.randf() < 0.75:
		_grow(LevelMap.centre_of(cell) + Vector2(_random.randf_range(-12, 12), -26))
	if tile == 0 and _random.randf() < 0.6:
		tile = _random.randi_range(16, 19)
	_rock.set_cell(cell, 0, Vector2i(tile % 4, tile >> 2))


func _grow(at: Vector2) -> void:
	var plant := Sprite2D.new()
	plant.texture = PLANTS[_random.randi() % PLANTS.size()]
	plant.position = at
	plant.offset.y = -plant.texture.get_height() / 2.0
	plant.scale = Vector2.ONE * _random.randf_range(0.4, 0.55)
	plant.flip_h = _random.randf() < 0.5
	$Plants.add_child(plant)
	var sway := plant.create_tween().set_loops().set_trans(Tween.TRANS_SINE)
	for lean: float in [0.12, -0.12]:
		sway.tween_property(plant, "skew", lean, _random.randf_range(1.2, 2.2))
