const TITLE = "It can be played on a phone"
const DEVICE = "phone"


func run(play):
	await play.click("Play")
	var start = play.state().fish.x
	var stick = play.node("Hud/Screen/Touch/Stick")
	await play.touch((stick.global_position + Vector2(60, 0)) / stick.get_viewport_rect().size, 0.5)
	play.expect(play.state().fish.x > start + 20, "the stick swims to the right")
	await play.click("Puff")
	play.expect(play.state().fish.puffed, "the button puffs")
	await play.click("Pause")
	play.expect(play.state().paused, "the corner pauses")
