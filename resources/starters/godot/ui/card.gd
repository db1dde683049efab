class_name Card
extends CanvasLayer
## The title, pause, win and lose screens.

signal confirmed

const WORDS: Dictionary[String, Dictionary] = {
	"title": {"button": "Play"},
	"paused": {"heading": "Paused", "line": "The reef can wait.", "button": "Keep swimming"},
	"won": {"heading": "You win!", "line": "Every pearl is home.", "button": "Play again"},
	"lost": {"heading": "Ouch!", "line": "That was one sting too many.", "button": "Try again"},
}
const MOODS := {"won": FishLook.Mood.PUFFED, "lost": FishLook.Mood.HURT}
const DEAF_SECONDS := 0.5  ## So that a late puff does not skip the end.

var _kind := "title"

@onready var _button: Button = %Button


func _ready() -> void:
	Tweaks.changed.connect(_write)


## Shows the card of this kind, or hides it if there is none.
func open(kind: String, score: int, best: int) -> void:
	_kind = kind
	visible = kind in WORDS
	%Confetti.emitting = kind == "won"
	%Confetti.visible = kind == "won"
	_button.release_focus()
	if not visible:
		return
	_write()
	$Shade.color.a = 0.55 if kind in ["paused", "lost"] else 0.0
	var is_over := kind in ["won", "lost"]
	%Look.mood = MOODS.get(kind, FishLook.Mood.HAPPY)
	%Look.scale = Vector2.ONE * (1.4 if kind == "won" else 2.2)
	%Score.text = "Score %d   ·   Best %d" % [score, best] if is_over else "Best %d" % best
	%Score.visible = is_over or best > 0
	%Help.visible = not is_over
	if is_over:
		create_tween().tween_callback(_focus).set_delay(DEAF_SECONDS)
	else:
		_focus()


func _focus() -> void:
	if visible:
		_button.grab_focus()


func _write() -> void:
	var words: Dictionary = WORDS.get(_kind, WORDS.title)
	%Heading.text = words.get("heading", Tweaks.value("title"))
	%Line.text = words.get("line", Tweaks.value("tagline"))
	_button.text = words.button


func _on_button_pressed() -> void:
	confirmed.emit()
