export const title = "Being hit costs a heart, and the last heart ends the game";

export default async function (play) {
  await play.scene("level-3");
  const { hearts } = await play.state();
  await play.until((now) => now.hearts === hearts - 1, 20);
  await play.until((now) => now.screen === "lost", 60);
  await play.click("Play again");
  play.expect((await play.state()).hearts === hearts, "a new game has all its hearts");
}
