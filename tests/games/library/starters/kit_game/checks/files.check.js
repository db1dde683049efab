export default async function (play) {
  await play.state();
  async function shows(call, wanted) {
    const seen = await play.evaluate(`colours((ctx) => kit.${call})`);
    play.expect(seen === wanted, `${call} gives ${wanted}, not ${seen}`);
  }
  // The first frame is red beside green, and the second is blue.
  await shows(`sprite(ctx, "grid", 0, 0, { size: 80 })`, "100 100 010 010");
  await shows(`sprite(ctx, "grid", 0, 0, { size: 80, flip: true })`, "010 010 100 100");
  await shows(`sprite(ctx, "grid", 0, 0, { size: 80, play: "back", time: 0.05 })`, "001 001 001 001");
  await shows(`sprite(ctx, "described", 0, 0, { size: 80, play: "blink", time: 0.45 })`, "100 100 010 010");
  await shows(`sprite(ctx, "described", 0, 0, { size: 80, play: "blink", time: 0.55 })`, "001 001 001 001");
  await shows(`sprite(ctx, "icon", 0, 0, { size: 80, tint: "#ffff00" })`, "110 110 000 000");
  play.expect((await play.evaluate("[...document.fonts].map((font) => font.status).join()")) === "loaded", "the font is loaded");

  await shows("heroPicture(ctx, 80, { feet: false })", "000 000 000 000");
  const detail = { title: "Snail <i>", tagline: "Slow.", heroPicture: "assets/two #1.png" };
  await play.evaluate(`dispatchEvent(new CustomEvent("tweaks", { detail: ${JSON.stringify(detail)} }))`);
  await play.wait(0.1);
  await shows("heroPicture(ctx, 80, { feet: false })", "010 010 001 001");
  play.expect((await play.text()).includes("Snail <i>\nSlow."), "the title screen has the new words");
  play.expect((await play.evaluate("document.title")) === "Snail <i>", "the page has the new title");

  const heard = async () => (await play.evaluate("started")).length;
  await play.click("Play");
  await play.wait(1);
  await play.evaluate(`kit.playSound("file")`);
  const started = await play.evaluate("started");
  play.expect(started.includes("tone") && started.includes(0.5), "the music and the sound file play");
  await play.click("Sound");
  const before = await heard();
  await play.evaluate(`kit.playSound("file")`);
  await play.wait(1);
  play.expect((await heard()) === before, "nothing plays once it is muted");
}
