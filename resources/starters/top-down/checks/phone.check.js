export const title = "It can be played by touch on a phone";
export const device = "phone";

export default async function (play) {
  await play.click("Play");
  const before = await play.state();
  await play.touch([0.36, 0.89], 0.2); // The right arrow.
  const walked = await play.state();
  play.expect(walked.bunny.x > before.bunny.x, "the bunny walks right");
  await play.touch("Dash");
  play.expect((await play.state()).bunny.x > walked.bunny.x + 25, "the bunny dashes on");
}
