// Notices changes that the browser tells a game of only in a real frame: sizes, what is in sight,
// scrolling and new animations. The clock waits for that frame, so each run hears at the same time.

const MOST_FRAMES_UNTOLD = 30;
const observed = new Map(); // By observer and then by target: how to measure it, and the last result.

const sizeOf = (target) => [target.clientWidth, target.clientHeight, target.offsetWidth, target.offsetHeight];
const boxOf = (target) => Object.values(target.getBoundingClientRect().toJSON());
const scrollOf = (target) => (target instanceof Element ? [target.scrollLeft, target.scrollTop] : [scrollX, scrollY]);

function observeTarget(observer, target, measure) {
  if (!observed.has(observer)) observed.set(observer, new Map());
  observed.get(observer).set(target, { measure, last: null });
}

for (const [{ prototype }, measure] of [[ResizeObserver, sizeOf], [IntersectionObserver, boxOf]]) {
  beforeCalls(prototype, ["observe"], (observer, [target]) => {
    if (target instanceof Element) observeTarget(observer, target, measure);
  });
  beforeCalls(prototype, ["unobserve"], (observer, [target]) => observed.get(observer)?.delete(target));
  beforeCalls(prototype, ["disconnect"], (observer) => observed.delete(observer));
}

const observeScrolling = (target) => observeTarget("scroll", target ?? window, scrollOf);
beforeCalls(EventTarget.prototype, ["addEventListener"], (target, [type]) => {
  if (type === "scroll") observeScrolling(target);
});
for (const owner of [window, Document.prototype, HTMLElement.prototype]) beforeChanges(owner, ["onscroll"], observeScrolling);
real.listen("DOMContentLoaded", () => {
  for (const each of document.querySelectorAll("[onscroll]")) observeScrolling(each === document.body ? window : each);
});

function hasObservedChange() {
  let hasChanged = hasNewAnimation;
  hasNewAnimation = false;
  for (const targets of observed.values()) {
    for (const [target, entry] of targets) {
      const now = target.isConnected === false ? "" : String(entry.measure(target));
      hasChanged ||= now !== entry.last;
      entry.last = now;
    }
  }
  return hasChanged;
}

/** Waits for one frame in which the browser finds the changes, and until it has told them. */
async function tellObservers() {
  // What is in sight is told in a task that a busy browser puts off. Ours is told in the same one.
  let isTold = !observed.keys().some((observer) => observer instanceof real.IntersectionObserver);
  const own = new real.IntersectionObserver(() => (isTold = true));
  if (!isTold) own.observe(document.documentElement);
  for (let frames = 0; frames < 2 || (!isTold && frames < MOST_FRAMES_UNTOLD); frames++) await leader.realFrame();
  own.disconnect();
}
