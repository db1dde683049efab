const TITLE = "Urchins cost a heart each time, and the level can be tried again"
const Bot = preload("bot.gd")


func run(play):
	await play.scene("level-2")
	var bot = Bot.new(play)
	var urchin = bot.nearest("urchins")
	var hearts = play.state().hearts
	await bot.swim_to(urchin, func(now): return now.hearts < hearts)
	await play.wait(0.5)
	play.expect(play.state().hearts == hearts - 1, "one sting costs one heart")
	var state = await bot.swim_to(urchin, func(now): return now.screen == "lost")
	play.expect(state.hearts == 0, "it ends with the last heart")
	await play.click("Try again")
	state = play.state()
	play.expect(state.screen == "play" and state.level == 2 and state.hearts == hearts, "the level begins again")
