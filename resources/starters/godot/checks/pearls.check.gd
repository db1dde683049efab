const TITLE = "Pearls give points, and the clam sleeps while some are left"
const Bot = preload("bot.gd")


func run(play):
	await play.scene("level-1")
	var bot = Bot.new(play)
	var left = play.state().pearls_left
	var state = await bot.swim_to(bot.nearest("pearls"), func(now): return now.pearls_left < left)
	play.expect(state.score == 10, "a pearl gives 10 points")
	var clam = play.node("Level/Clam")
	var fish = play.node("Level/Fish")
	await bot.swim_to(clam, func(_now): return fish.position.distance_to(clam.position) < 30)
	await play.wait(2)
	play.expect(play.state().level == 1 and not play.state().clam_open, "the clam stays shut")
