const TITLE = "A gamepad starts, swims, puffs and pauses"


func run(play):
	await play.gamepad({"buttons": ["A"]})
	var start = play.state().fish.x
	await play.gamepad({"axes": [1, 0]}, 0.4)
	play.expect(play.state().fish.x > start + 20, "the stick swims")
	await play.gamepad({"buttons": ["A"]})
	play.expect(play.state().fish.puffed, "A puffs")
	await play.gamepad({"buttons": ["Start"]})
	var paused = play.state()
	await play.press("ArrowDown", 1)
	play.expect(paused.paused and play.state().fish == paused.fish, "nothing moves in a pause")
	await play.press("KeyP")
	play.expect(not play.state().paused, "P ends the pause")
