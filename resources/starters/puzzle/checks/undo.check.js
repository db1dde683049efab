export const title = "Undo takes a move back, and Reset takes them all back";

export default async function (play) {
  await play.scene("level-1");
  const look = async () => JSON.stringify(await play.state());
  const start = await look();
  await play.press("ArrowRight");
  const afterOne = await look();
  await play.press("ArrowRight");
  await play.press("KeyZ");
  play.expect(afterOne !== start && (await look()) === afterOne, "the second move is undone");

  await play.press("ArrowRight");
  await play.press("KeyR");
  play.expect((await look()) === start, "the level is as it began");
}
