export const title = "Running out of moves costs a heart, and the last heart ends the game";

export default async function (play) {
  await play.scene("level-1");
  const { hearts } = await play.state();
  for (let left = hearts - 1; left >= 0; left--) {
    const { movesLeft } = await play.until((now) => !now.outcome);
    for (let i = 0; i < movesLeft; i++) await play.press(i % 2 ? "ArrowDown" : "ArrowUp");
    play.expect((await play.state()).hearts === left, `${left} hearts are left`);
  }
  await play.until((now) => now.screen === "lost");
  await play.click("Play again");
  play.expect((await play.state()).hearts === hearts, "a new game has all its hearts");
}
