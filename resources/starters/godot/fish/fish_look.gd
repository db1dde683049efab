class_name FishLook
extends Node2D
## How the fish looks, in a level and on the cards.

enum Mood { HAPPY, PUFFED, HURT }

const FACES: Array[Texture2D] = [
	preload("res://art/fish_face.svg"),
	preload("res://art/fish_face_puffed.svg"),
	preload("res://art/fish_face_hurt.svg"),
]
const PICTURE_SIZE := 240.0  ## Of the creator's own picture, in the pixels of the fish's art.

var mood := Mood.HAPPY
var facing := 1.0

var _time := 0.0
var _puff := 0.0

@onready var _parts: Node2D = $Parts


func _ready() -> void:
	Tweaks.changed.connect(_dress)
	_dress()


func _process(delta: float) -> void:
	_time += delta
	_puff = lerpf(_puff, float(mood == Mood.PUFFED), 1 - exp(-20 * delta))
	_parts.scale = Vector2(facing, 1 + 0.03 * sin(_time * 5)) * lerpf(1, Fish.PUFFED_SIZE, _puff) / 4
	_parts.position.y = 2 * sin(_time * 3)
	%Spikes.scale = Vector2.ONE * lerpf(0.6, 1, _puff)
	%Tail.rotation = 0.3 * sin(_time * 11)
	%Fin.rotation = 0.4 * sin(_time * 14) - 0.4
	%Face.texture = FACES[mood]


func _dress() -> void:
	for part: Sprite2D in [%Tail, %Body, %Fin]:
		part.self_modulate = Color.from_string(Tweaks.value("fish.colour"), Color.GOLD)
	var path: String = "res://" + Tweaks.value("heroPicture")
	var picture := load(path) as Texture2D if ResourceLoader.exists(path) else null
	%Drawn.visible = picture == null
	%Picture.texture = picture
	if picture:
		%Picture.scale = Vector2.ONE * PICTURE_SIZE / maxi(picture.get_width(), picture.get_height())
