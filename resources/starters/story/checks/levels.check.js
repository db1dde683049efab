import { choose } from "./reader.js";

export const title = "Every chapter can be read, to the happiest ending";

export default async function (play) {
  await play.click("Play");
  const end = await choose(play, "Help with the net", "A lighthouse", "Strike a match");
  play.expect(end.screen === "won" && end.level === 3, "the story is won in its last chapter");
  play.expect((await play.text()).includes("The light is lit"), "the ending is named");
}
