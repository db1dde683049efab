export const title = "It can be played by touch on a phone";
export const device = "phone";

export default async function (play) {
  await play.click("Play");
  const before = await play.state();
  await play.touch([0.36, 0.94], 0.2); // The right arrow.
  play.expect((await play.state()).cat.x > before.cat.x, "the cat flies right");
  await play.touch("Fire");
  play.expect((await play.state()).lasers.length > 0, "the cat fires");
}
