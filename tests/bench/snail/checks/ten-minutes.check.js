export const title = "The last level can be played for ten minutes";

export default async function (play) {
  await play.scene("level-3");
  await play.wait(600);
  await play.picture("night");
  play.expect((await play.state()).level === 3, "it is still level 3");
}
