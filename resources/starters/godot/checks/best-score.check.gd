const TITLE = "The best score is kept"
const Bot = preload("bot.gd")


func run(play):
	await play.click("Play")
	var bot = Bot.new(play)
	var state = await bot.swim_to(bot.nearest("pearls"), func(now): return now.score > 0)
	await play.reload()
	play.expect(play.state().best >= state.score, "the best score is still there")
	play.expect("Best" in play.text(), "the title screen shows it")
