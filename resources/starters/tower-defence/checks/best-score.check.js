import { spend } from "./bot.js";

export const title = "The best score is still there after a reload";

export default async function (play) {
  await play.scene("level-1");
  await spend(play);
  await play.press(["Space", "KeyF"]);
  await play.until((now) => now.score > 0, 30);
  await play.scene("lose-screen");
  const { score } = await play.state();
  await play.reload();
  play.expect((await play.text()).includes(`Best ${score}`), "the title screen shows the best score");
}
