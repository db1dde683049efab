import { spend } from "./bot.js";

export const title = "Every level can be won";

export default async function (play) {
  await play.click("Play");
  await play.press("KeyF");
  for (let state = await play.state(); state.screen === "play"; ) {
    const { level, wave } = state;
    await spend(play);
    await play.press("Space");
    await play.until((now) => (now.wave > wave && now.isCalm) || now.screen !== "play", 120);
    await play.wait(1); // After the last wave, the next level begins.
    state = await play.state();
    play.expect(state.screen !== "lost", `level ${level} is won`);
  }
}
