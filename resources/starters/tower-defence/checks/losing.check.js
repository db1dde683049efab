export const title = "A bug at the cake costs a heart, and the last heart ends the game";

export default async function (play) {
  await play.scene("level-1");
  const { hearts } = await play.state();
  await play.click("Go!");
  await play.click("Faster");
  await play.until((now) => now.hearts === hearts - 1, 30);
  await play.until((now) => now.screen === "lost", 90);
  await play.click("Play again");
  play.expect((await play.state()).hearts === hearts, "a new game has all its hearts");
}
