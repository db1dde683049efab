export const title = "A crate slides across ice";

export default async function (play) {
  await play.scene("level-2");
  await play.press("ArrowRight");
  const { penguin, crates } = (await play.state()).board;
  play.expect(crates[0].x > penguin.x + 1, "the crate slides away from the penguin");
}
