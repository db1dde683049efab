import { solve } from "./bot.js";

export const title = "Every level can be won";

export default async function (play) {
  await play.click("Play");
  for (let level = 1; (await play.state()).screen !== "won"; level++) {
    const state = await play.state();
    const keys = solve(state);
    play.expect(keys.length <= state.movesLeft, `level ${level} allows the ${keys.length} moves that it takes`);
    for (const key of keys) await play.press(key);
    await play.until((now) => now.level === level + 1 || now.screen === "won");
  }
}
