import { bot } from "./bot.js";
import { steer } from "./steering.js";

export const title = "The best score is still there after a reload";

export default async function (play) {
  await play.press("Enter");
  await steer(play, bot, (now) => now.score > 0);
  await play.scene("lose-screen");
  const { score } = await play.state();
  await play.reload();
  play.expect(score > 0 && (await play.text()).includes(`Best ${score}`), "the title screen shows the best score");
}
