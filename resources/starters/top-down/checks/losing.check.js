import { bot } from "./bot.js";
import { steer } from "./steering.js";

export const title = "Enemies cost a heart, and the last heart ends the game";

export default async function (play) {
  await play.scene("level-1");
  const { hearts } = await play.state();
  const walkIntoSlimes = (now) => bot({ ...now, gems: now.slimes, dangers: [] });
  await steer(play, walkIntoSlimes, (now) => now.hearts === hearts - 1);
  await steer(play, walkIntoSlimes, (now) => now.screen === "lost", 60);
  await play.click("Play again");
  play.expect((await play.state()).hearts === hearts, "a new game has all its hearts");
}
