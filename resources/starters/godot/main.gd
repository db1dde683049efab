extends Node
## Runs the game: its screens, the order of the levels, the hearts and the score.

const LEVEL := preload("res://level/level.tscn")
const SAVE_FILE := "user://save.cfg"
## This much is always in sight, either way up. A longer window shows more.
const VIEW := Vector2i(540, 540)

var screen := "title"  ## Or play, won or lost.
var level_number := 1
var hearts := 0
var score := 0
var best := 0
var level: Level

var _maps := LevelMap.load_all()
var _score_before_level := 0
var _save := ConfigFile.new()

@onready var _hud: Hud = $Hud
@onready var _card: Card = $Card


func _ready() -> void:
	get_window().content_scale_size = VIEW
	if _save.load(SAVE_FILE) == OK:
		best = _save.get_value("score", "best", 0)
	Tweaks.changed.connect(_refresh)
	start_level(1)
	show_screen("title")


func start_level(number: int) -> void:
	if level:
		remove_child(level)
		level.queue_free()
	level_number = number
	hearts = Tweaks.value("hearts")
	_score_before_level = score
	level = LEVEL.instantiate()
	level.map = _maps[number - 1]
	level.scored.connect(_on_scored)
	level.cleared.connect(_on_cleared, CONNECT_DEFERRED)
	add_child(level)
	level.fish.hurt.connect(_on_hurt)
	show_screen("play")
	_hud.announce(level.map.title, level.map.hint)


func show_screen(next: String) -> void:
	screen = next
	for actor: Node2D in [level.fish, level.get_node("Things")]:
		actor.visible = screen == "play"
	level.fish.set_physics_process(screen == "play")
	if screen in ["won", "lost"]:
		Sound.play(screen)
	set_paused(false)


func set_paused(is_paused: bool) -> void:
	get_tree().paused = is_paused
	Sound.is_music_on = screen == "play" and not is_paused
	_hud.visible = screen == "play"
	_card.open("paused" if is_paused else screen, score, best)
	_refresh()


func playpen_state() -> Dictionary:
	var state := {"screen": screen, "paused": get_tree().paused, "level": level_number}
	return state.merged({"hearts": hearts, "score": score, "best": best}).merged(level.describe())


func playpen_scenes() -> Dictionary:
	var scenes := {}
	for number in range(1, _maps.size() + 1):
		scenes["level-%d" % number] = start_level.bind(number)
	scenes["win-screen"] = show_screen.bind("won")
	scenes["lose-screen"] = show_screen.bind("lost")
	return scenes


func _refresh() -> void:
	get_window().title = Tweaks.value("title")
	_hud.show_numbers(hearts, level.pearls_found, level.pearl_count, score)


func _on_scored(points: int) -> void:
	score += points
	if score > best:
		best = score
		_save.set_value("score", "best", best)
		_save.save(SAVE_FILE)
	_refresh()


func _on_hurt() -> void:
	if not Tweaks.value("endlessHearts"):
		hearts -= 1
	_refresh()
	if hearts <= 0:
		show_screen("lost")


func _on_cleared() -> void:
	if level_number < _maps.size():
		start_level(level_number + 1)
	else:
		show_screen("won")


func _on_pause_pressed() -> void:
	if screen == "play":
		set_paused(not get_tree().paused)


func _on_card_confirmed() -> void:
	if get_tree().paused:
		set_paused(false)
	elif screen == "lost":
		score = _score_before_level
		start_level(level_number)
	else:
		score = 0
		start_level(1)
