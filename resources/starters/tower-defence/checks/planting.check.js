import { plant } from "./bot.js";

export const title = "A plant costs seeds, cannot go on the path, and grows when given its twin";

export default async function (play) {
  await play.scene("level-1");
  const { seeds, cards, route } = await play.state();
  const refused = await plant(play, "sunflower", { x: route[2][0], y: route[2][1] });
  play.expect(!refused.plants.length && refused.seeds === seeds, "the path stays clear");
  const planted = await plant(play, "sunflower");
  play.expect(planted.seeds === seeds - cards.sunflower.cost, "the plant is paid for");
  const grown = await plant(play, "sunflower", planted.plants[0]);
  play.expect(grown.plants.length === 1 && grown.plants[0].size === 2, "the plant grows");
}
