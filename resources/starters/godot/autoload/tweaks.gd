extends Node
## The values that the creator can change while the game runs. Those in tweaks.json win.

signal changed

var _values: Dictionary[String, Variant] = {
	"title": "Pearl Puffer",
	"tagline": "Find every pearl to wake the giant clam.",
	"heroPicture": "",
	"fish.speed": 250.0,
	"fish.puffSeconds": 0.8,
	"fish.colour": "#ffcf3f",
	"jellyfish.speed": 55.0,
	"shark.speed": 110.0,
	"hearts": 3.0,
	"endlessHearts": false,
}


func _ready() -> void:
	var file: Variant = JSON.parse_string(FileAccess.get_file_as_string("res://tweaks.json"))
	var saved: Dictionary = file.get("tweaks", {}) if file is Dictionary else {}
	for key: String in saved:
		_take(key, saved[key].get("value"))


func value(key: String) -> Variant:
	return _values[key]


## Takes the changed values, by name, from the studio's Tweaks panel.
func playpen_tweaks(values: Dictionary) -> void:
	for key: String in values:
		_take(key, values[key])
	changed.emit()


func _take(key: String, given: Variant) -> void:
	if given is int:
		given = float(given)
	if typeof(given) == typeof(_values.get(key, given)):
		_values[key] = given
