const TITLE = "Every level can be won"
const Bot = preload("bot.gd")


func run(play):
	await play.press("Enter")
	for number in range(1, LevelMap.load_all().size() + 1):
		play.expect(play.state().level == number, "level %d begins" % number)
		var state = await Bot.new(play).win_level()
		play.expect(state.screen != "lost", "the fish lives through level %d" % number)
	play.expect(play.state().screen == "won", "the last clam wins the game")
	await play.click("Play again")
	play.expect(play.state().level == 1 and play.state().score == 0, "a new game starts afresh")
