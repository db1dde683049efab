import { bot } from "./bot.js";
import { steer } from "./steering.js";

export const title = "Catching a firefly scores points";

export default async function (play) {
  await play.scene("level-1");
  const { score } = await steer(play, bot, (now) => now.caught > 0);
  play.expect(score > 0, "the score goes up");
}
