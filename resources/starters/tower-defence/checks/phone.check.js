import { bestCell, placeOf, plant } from "./bot.js";

export const title = "It can be played by touch on a phone";
export const device = "phone";

export default async function (play) {
  await play.click("Play");
  const state = await plant(play, "sunflower");
  play.expect(state.plants.length === 1, "a finger drags a plant onto the lawn");
  await play.click(state.cards.bluebell.place);
  await play.click(placeOf(state, bestCell(state)));
  play.expect((await play.state()).plants.length === 2, "a tap on a card and one on the lawn plant too");
  await play.click("Go!");
  await play.until((now) => now.bugs > 0, 2);
}
