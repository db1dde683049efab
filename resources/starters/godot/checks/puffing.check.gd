const TITLE = "A puff bumps a jellyfish away, and without one it stings"
const Bot = preload("bot.gd")


func run(play):
	for puffs in [true, false]:
		await play.scene("level-1")
		var hearts = play.state().hearts
		var bot = Bot.new(play)
		bot.puffs = puffs
		var swimmer = bot.nearest("swimmers")
		var state = await bot.swim_to(swimmer, func(now): return now.hearts < hearts or not swimmer.is_in_group("swimmers"))
		play.expect(state.hearts == (hearts if puffs else hearts - 1), "only a fish that is not puffed is stung")
		await play.until(func(now): return not now.fish.puffed, 5)
