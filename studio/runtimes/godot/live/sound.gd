## Takes what the game mixes from the end of its master bus, as the sandbox has no sound device.
extends RefCounted

var _capture := AudioEffectCapture.new()
var _gain := 1.0


func _init():
	_capture.buffer_length = 0.5


## Keeps the capture last on the bus, which the game may rearrange. Call it on the main thread.
func follow_bus():
	_gain = 0.0 if AudioServer.is_bus_mute(0) else AudioServer.get_bus_volume_linear(0)
	var count := AudioServer.get_bus_effect_count(0)
	if count and AudioServer.get_bus_effect(0, count - 1) == _capture:
		return
	for index in range(count - 1, -1, -1):
		if AudioServer.get_bus_effect(0, index) == _capture:
			AudioServer.remove_bus_effect(0, index)
	AudioServer.add_bus_effect(0, _capture)


## Returns the new sound as 16-bit stereo, or nothing if it is silent or not wanted.
func take(is_wanted: bool) -> PackedByteArray:
	var samples := PackedByteArray()
	var frames := _capture.get_buffer(_capture.get_frames_available())
	if is_wanted and _gain > 0 and frames.count(Vector2.ZERO) < frames.size():
		samples.resize(frames.size() * 4)
		var at := 0
		for frame in frames:
			var loud := (frame * _gain).clampf(-1, 1) * 32767
			samples.encode_s16(at, int(loud.x))
			samples.encode_s16(at + 2, int(loud.y))
			at += 4
	return samples
