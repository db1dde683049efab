// Puts CSS, Web and SVG animations on the game's clock: each stands still, and is moved by hand.

const rates = new WeakMap();
let hasNewAnimation = false;

function holdAnimations() {
  const running = document.getAnimations().filter((each) => each.playState === "running");
  for (const animation of running) {
    if (animation.playbackRate === 0) continue;
    const isNew = !rates.has(animation) && animation.playbackRate > 0 && !animation.pending;
    hasNewAnimation ||= !rates.has(animation);
    rates.set(animation, animation.playbackRate);
    animation.playbackRate = 0;
    if (isNew) animation.currentTime = 0; // Real time has moved it since it began.
  }
  return running.filter((animation) => rates.has(animation) && animation.effect);
}

/** True if one ended or began again: the browser tells the game of that only in a real frame. */
function moveAnimations(ms) {
  let hasNews = false;
  for (const animation of holdAnimations()) {
    const { endTime, currentIteration } = animation.effect.getComputedTiming();
    const rate = rates.get(animation);
    const time = animation.currentTime + ms * rate;
    if (rate > 0 ? time >= endTime : time <= 0) {
      animation.playbackRate = rate;
      animation.finish();
      hasNews = true;
    } else {
      animation.currentTime = time;
      hasNews ||= animation.effect.getComputedTiming().currentIteration !== currentIteration;
    }
  }
  for (const part of document.querySelectorAll("animate, animateTransform, animateMotion")) {
    part.ownerSVGElement?.pauseAnimations();
    part.ownerSVGElement?.setCurrentTime(clock.frameTime / 1000);
  }
  return hasNews;
}

// Reversing negates the rate, which must not be our zero.
Animation.prototype.reverse = function () {
  this.playbackRate = -(this.playbackRate || rates.get(this) || 0);
  this.play();
};
