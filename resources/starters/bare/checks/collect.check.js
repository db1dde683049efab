export const title = "Collecting a light scores points";

export default async function (play) {
  await play.click("Play");
  await play.down("ArrowRight");
  await play.until((now) => now.score > 0, 3);
}
