// The orders that only the play-test gives.

const surveyOrders = {
  /** What can be read on the screen and in the state. No time passes. */
  async survey(withText, withControls) {
    await sendInput();
    const seen = { ...page.readScreen(withText), controls: withControls ? page.findControls() : [] };
    try {
      return { ...seen, state: inGame(page.readState, "playpen.state()") };
    } catch (error) {
      return { ...seen, stateProblem: error.message.toWellFormed() };
    }
  },

  async layout() {
    await sendInput();
    return page.measureLayout();
  },

  async reveal(index) {
    await sendInput();
    return page.revealControl(index);
  },

  async revealCanvas() {
    await sendInput();
    page.revealCanvas();
  },

  async rest(top) {
    await sendInput();
    page.restPage(top);
  },

  /** Holds keys for frames of this length, and lets go. Gives the real time of a usual frame, in ms. */
  async hold(keys, count, ms) {
    verbs.down(keys);
    await sendInput();
    const times = [];
    while (times.length < count) {
      const began = performance.now();
      await frame(ms);
      times.push(performance.now() - began);
    }
    verbs.up([...keys].reverse());
    if (keys.length) await frame();
    return times.sort((a, b) => a - b)[Math.floor((count - 1) / 2)];
  },
};
