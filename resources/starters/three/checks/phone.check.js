export const title = "It can be played by touch on a phone";
export const device = "phone";

export default async function (play) {
  await play.click("Play");
  const before = await play.state();
  await play.touch([0.36, 0.94], 0.2); // The right arrow.
  play.expect((await play.state()).duck.x > before.duck.x, "the duck steers right");
  await play.touch("Jump");
  play.expect((await play.state()).duck.y > 0, "the duck jumps");
}
