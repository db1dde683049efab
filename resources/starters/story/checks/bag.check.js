import { choose } from "./reader.js";

export const title = "A choice that needs a thing is offered only to whoever has it";

export default async function (play) {
  await play.scene("level-2");
  const { dialogue } = await choose(play, "A lighthouse");
  play.expect(!dialogue.choices.includes("Strike a match"), "there is no match to strike");
  const end = await choose(play, "Brew the moon tea");
  play.expect(end.endings.includes("friend") && !end.bag.length, "the tea is used up, for the second ending");
}
