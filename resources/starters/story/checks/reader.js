// Reads on until the next choice or the end, and makes choices by their words.

export async function readOn(play) {
  for (let taps = 0; taps < 200; taps++) {
    const state = await play.until((now) => now.dialogue || now.screen !== "play");
    if (state.screen !== "play" || state.dialogue.choices.length) return state;
    await play.click([0.5, 0.4]);
  }
  throw new Error("The story goes on and on without a choice or an end.");
}

/** Makes these choices in turn, and returns the state at the next choice or the end. */
export async function choose(play, ...choices) {
  for (const words of choices) {
    play.expect((await readOn(play)).dialogue?.choices.includes(words), `“${words}” is offered`);
    await play.click(words);
  }
  return readOn(play);
}
