import { settings } from "../settings.js";

export default async function (play) {
  play.expect(settings.title === "New Game", "a module that a check imports reads the game's files");
  await play.gamepad({ buttons: ["A"] });
  await play.gamepad({ axes: [1, 0] });
  const moved = await play.state();
  play.expect(moved.screen === "play" && moved.x > 0 && !moved.dialogue, "a gamepad starts the game and moves");

  await play.evaluate("void kit.tween((window.door = { y: 0 }), { y: 8 }, 0.5)");
  await play.press("KeyP");
  const paused = await play.state();
  await play.wait(1);
  play.expect((await play.state()).time === paused.time && (await play.evaluate("door.y")) < 8, "a pause stops rules and tweens");
  await play.click("Resume");
  await play.wait(1);
  play.expect((await play.state()).time > paused.time && (await play.evaluate("door.y")) === 8, "they go on");

  await play.press("Space", 0.3);
  play.expect((await play.text()).includes("<b>Owl</b>"), "a speaker's name stays text");
  await play.press("ArrowDown");
  await play.press("Space");
  const answered = await play.state();
  play.expect(answered.answers.join() === "1" && !answered.dialogue, "the key that answers does not start the talk again");

  await play.gamepad({ buttons: ["A"] }, 0.3);
  for (const button of ["Up", "A"]) await play.gamepad({ buttons: [button] });
  const next = await play.until((now) => now.level === 2, 2);
  play.expect(next.carried.join() === "1,2", "the next level is given the state before it");
  await play.scene("cellar");
}
