export const title = "It can be played by touch on a phone";
export const device = "phone";

export default async function (play) {
  await play.click("Play");
  const before = await play.state();
  await play.touch([0.36, 0.89], 0.2); // The right arrow.
  play.expect((await play.state()).board.penguin.x > before.board.penguin.x, "the penguin steps right");
  await play.touch("Undo");
  play.expect((await play.state()).movesLeft === before.movesLeft, "the step is undone");
}
