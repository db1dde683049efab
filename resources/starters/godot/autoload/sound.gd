extends Node
## Plays the sounds and the tune. Each is made of notes from one short wave, which is made here.

const RATE := 22050
const VOICES := 16
const STEP_SECONDS := 0.25
## Notes are semitones above the wave's own pitch, the A below middle C.
const SOUNDS: Dictionary[String, Dictionary] = {
	"pearl": {"notes": [22, 27], "gap": 0.06},
	"puff": {"notes": [-2, 3, 10], "gap": 0.03},
	"bump": {"notes": [3, 22, 15], "gap": 0.04},
	"hurt": {"notes": [2, -4, -10], "gap": 0.06},
	"open": {"notes": [15, 19, 22, 27, 31], "gap": 0.08},
	"cleared": {"notes": [10, 15, 19, 22, 19, 27], "gap": 0.1},
	"won": {"notes": [15, 15, 19, 22, 27, 22, 27, 31, 34], "gap": 0.13},
	"lost": {"notes": [10, 6, 3, -2, -9], "gap": 0.2},
}
## A word is one step: a note, or a dot for a rest. Each track loops.
const TUNE: Array[String] = [
	"19 . 22 19 17 . 15 . 12 . 15 17 19 . . . 20 . 24 20 19 . 15 . 17 . 14 10 17 . . . "
	+ "19 . 22 27 26 . 22 . 24 . 19 15 19 . . . 20 19 17 15 12 . 15 . 17 . 14 . 15 . . .",
	"-9 . 7 -2 . 10 7 . -12 . 3 -5 . 7 3 . -16 . 3 -4 . 8 3 . -14 . 5 -2 . 10 5 .",
]

var is_music_on := false

var _tracks: Array = TUNE.map(func(track: String) -> PackedStringArray: return track.split(" "))
var _step := 0
var _until_step := 0.0
var _next_voice := 0


func _ready() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	var wave := _make_wave()
	for _each in VOICES:
		var voice := AudioStreamPlayer.new()
		voice.stream = wave
		add_child(voice)


func _process(delta: float) -> void:
	if not is_music_on:
		return
	_until_step -= delta
	if _until_step <= 0:
		_until_step += STEP_SECONDS
		for track: PackedStringArray in _tracks:
			var word := track[_step % track.size()]
			if word != ".":
				_play_note(word.to_int(), -19)
		_step += 1


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("mute"):
		AudioServer.set_bus_mute(0, not AudioServer.is_bus_mute(0))


func play(sound: String, higher := 0) -> void:
	var notes := create_tween()
	for note: int in SOUNDS[sound].notes:
		notes.tween_callback(_play_note.bind(note + higher, -11))
		notes.tween_interval(SOUNDS[sound].gap)


func _play_note(note: int, decibels: float) -> void:
	var voice: AudioStreamPlayer = get_child(_next_voice)
	_next_voice = (_next_voice + 1) % VOICES
	voice.pitch_scale = 2 ** (note / 12.0)
	voice.volume_db = decibels
	voice.play()


## Makes one note, like a marimba's.
func _make_wave() -> AudioStreamWAV:
	var data := PackedByteArray()
	data.resize(RATE * 2)
	for i in RATE:
		var time := float(i) / RATE
		var phase := TAU * 220 * time
		var tone := sin(phase) + 0.3 * sin(phase * 2) + 0.3 * sin(phase * 4) * exp(-time * 14)
		var loudness := minf(time * 150, 1) * (1 - time) ** 3
		data.encode_s16(i * 2, int(tone * loudness * 20000))
	var wave := AudioStreamWAV.new()
	wave.format = AudioStreamWAV.FORMAT_16_BITS
	wave.mix_rate = RATE
	wave.data = data
	return wave
