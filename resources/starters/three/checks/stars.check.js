import { bot } from "./bot.js";
import { steer } from "./steering.js";

export const title = "Catching a star scores points";

export default async function (play) {
  await play.press("Enter");
  const { score } = await steer(play, bot, (now) => now.stars > 0);
  play.expect(score > 0, "the score goes up");
}
