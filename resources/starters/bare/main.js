import { at, axis, box, burst, camera, distance, fade, glow, heroPicture, oval, playSound, runGame, spot } from "./kit/kit.js";
import { settings } from "./settings.js";

function newGame() {
  return { score: 0, hero: { x: 0, y: 0 }, lights: [{ x: 130, y: 0 }, { x: -110, y: -100 }, { x: -40, y: 130 }] };
}

function update(state, controls, dt) {
  const { hero, lights } = state;
  hero.x += axis(controls, "left", "right") * settings.hero.speed * dt;
  hero.y += axis(controls, "up", "down") * settings.hero.speed * dt;
  const found = lights.find((light) => distance(light, hero) < 36);
  if (!found) return;
  state.lights = lights.filter((light) => light !== found);
  state.score += 10;
  burst(found, settings.theme.accent);
  playSound("collect");
  if (!state.lights.length) state.status = "won";
}

function drawSky({ ctx, width, height }) {
  box(ctx, fade(ctx, 0, height, settings.sky), 0, 0, width, height);
}

function drawHero(ctx) {
  if (heroPicture(ctx, 48)) return;
  oval(ctx, settings.hero.colour, 0, -21, 23, 21);
  for (const x of [-8, 8]) oval(ctx, settings.theme.shade, x, -24, 3, 4.5);
}

function draw(stage, { hero, lights }, time) {
  const { ctx } = stage;
  drawSky(stage);
  camera.follow(hero);
  for (const { x, y } of lights) {
    glow(ctx, settings.theme.accent, x, y, 44 + Math.sin(time * 4) * 5);
    oval(ctx, "#ffffff", x, y, 9);
  }
  at(ctx, hero.x, hero.y + 21, () => drawHero(ctx));
}

runGame({
  newGame,
  update,
  draw,
  drawCover: drawSky,
  drawMascot: drawHero,
  hud: ({ lights }) => [`${lights.length} to go`],
  describe: ({ hero, lights }) => ({ hero: spot(hero), lights }),
});
