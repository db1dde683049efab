import { bot } from "./bot.js";
import { steer } from "./steering.js";

export const title = "Gems score points, and the portal stays shut until the last one";

export default async function (play) {
  await play.scene("level-1");
  const { gems } = await play.state();
  const { score } = await steer(play, bot, (now) => now.gems.length < gems.length);
  play.expect(score > 0, "the score goes up");

  const skipGems = (now) => bot({ ...now, gems: [] });
  await steer(play, skipGems, ({ bunny, portal }) => Math.hypot(bunny.x - portal.x, bunny.y - portal.y) < 20, 30);
  await play.wait(1.5);
  play.expect((await play.state()).level === 1, "it is still level 1");
}
