export const title = "It can be played by touch on a phone";
export const device = "phone";

export default async function (play) {
  await play.click("Play");
  const before = await play.state();
  await play.touch([0.23, 0.95], 0.2); // The down arrow. The board is turned on an upright phone.
  play.expect((await play.state()).board.penguin.x > before.board.penguin.x, "the penguin takes a step");
  await play.touch("Undo");
  play.expect((await play.state()).movesLeft === before.movesLeft, "the step is undone");
}
