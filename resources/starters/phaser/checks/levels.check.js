import { bot } from "./bot.js";
import { steer } from "./steering.js";

export const title = "Every level can be won";

export default async function (play) {
  for (let level = 1; (await play.state()).screen !== "won"; level++) {
    await play.scene(`level-${level}`);
    const end = await steer(play, bot, (now) => now.level !== level || now.screen !== "play", 120);
    play.expect(end.level === level + 1 || end.screen === "won", `level ${level} is won`);
  }
}
