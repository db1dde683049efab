import { choose } from "./reader.js";

export const title = "Going to bed ends the story, and the ending is remembered";

export default async function (play) {
  await play.click("Play");
  play.expect((await choose(play, "Go home to bed")).screen === "lost", "the letter is not delivered");
  await play.reload();
  play.expect((await play.state()).endings.includes("bed"), "the ending is still known after a reload");
}
