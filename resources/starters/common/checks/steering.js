// Lets a bot hold the keys, frame by frame.

/**
 * Runs the game until `test(state)` holds, and returns that state.
 * `bot(state)` gives the keys to hold, such as { ArrowLeft: false, Space: true }.
 */
export async function steer(play, bot, test, seconds) {
  const held = {};
  const end = await play.until(async (state) => {
    if (test(state)) return true;
    const wanted = bot(state);
    for (const key in { ...held, ...wanted }) {
      if (wanted[key] && !held[key]) await play.down(key);
      if (held[key] && !wanted[key]) await play.up(key);
      held[key] = wanted[key];
    }
  }, seconds);
  await play.up(Object.keys(held));
  return end;
}
