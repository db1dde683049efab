import { choose } from "./reader.js";

export const title = "It can be read by touch on a phone";
export const device = "phone";

export default async function (play) {
  await play.click("Play");
  play.expect((await choose(play, "Hurry on")).level === 2, "a tap on a choice leads to the wood");
}
