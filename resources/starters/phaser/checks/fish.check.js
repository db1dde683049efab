import { bot } from "./bot.js";
import { steer } from "./steering.js";

export const title = "A golden alien drops a fish, which gives three lasers at once";

export default async function (play) {
  await play.scene("level-1");
  const aimAtGold = (now) => bot({ ...now, aliens: now.aliens.filter(({ kind }) => kind === "gift") });
  await steer(play, aimAtGold, (now) => now.fish.length > 0);
  await steer(play, (now) => ({ ...bot(now), Space: false }), (now) => now.fish.length === 0);
  await play.press("Space");
  play.expect((await play.state()).lasers.some(({ vx }) => vx !== 0), "lasers fan out to the sides");
}
