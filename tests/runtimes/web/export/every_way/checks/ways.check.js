import {twice} from "../lib/twice.js";
export default async function (play) {
  await play.until((state) => !state.waiting.length, 60);
  await play.press("KeyA");
  play.expect(twice((await play.state()).presses) === 2, "the key counts");
}