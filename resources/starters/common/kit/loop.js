// Steps the rules at a fixed rate and draws once per screen refresh.

export const STEP = 1 / 120;

// After a stall or a hidden tab the game carries on instead of racing to catch up.
const LONGEST_FRAME = 0.25;

export function runLoop(step, draw) {
  let previous = null;
  let owed = 0;

  function frame(now) {
    const dt = Math.min((now - (previous ?? now)) / 1000, LONGEST_FRAME);
    previous = now;
    // Rounding to the nearest step keeps timer jitter from showing as stutter.
    for (owed += dt; owed > STEP / 2; owed -= STEP) step(STEP);
    draw(now / 1000, dt);
    requestAnimationFrame(frame);
  }
  requestAnimationFrame(frame);
}
