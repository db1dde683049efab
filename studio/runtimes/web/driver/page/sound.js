// Puts Web Audio on the game's clock. Nothing is heard, so no sound reaches the speakers' node.

const audioStarts = new WeakMap();
const soundTimers = new WeakMap();

getter(AudioContext.prototype, "currentTime", function () {
  if (!audioStarts.has(this)) audioStarts.set(this, clock.frameTime);
  return (clock.frameTime - audioStarts.get(this)) / 1000;
});
getter(AudioContext.prototype, "state", () => "running");
AudioContext.prototype.resume = AudioContext.prototype.suspend = async () => {};

const connectNodes = AudioNode.prototype.connect;
const disconnectNodes = AudioNode.prototype.disconnect;
const isSpeakers = (node) => node instanceof AudioDestinationNode && node.context instanceof AudioContext;
AudioNode.prototype.connect = function (...given) {
  return isSpeakers(given[0]) ? given[0] : connectNodes.apply(this, given);
};
AudioNode.prototype.disconnect = function (...given) {
  if (!isSpeakers(given[0])) disconnectNodes.apply(this, given);
};

/** Ends a sound at a time on the audio clock. The browser would end it in real time, or never. */
function endSound(node, seconds) {
  if (!(node.context instanceof AudioContext)) return;
  if (!soundTimers.has(node)) {
    node.addEventListener("ended", (event) => event.isTrusted && event.stopImmediatePropagation(), true);
  }
  timers.delete(soundTimers.get(node));
  const end = () => real.dispatch(node, new real.Event("ended"));
  soundTimers.set(node, addTimer(end, (seconds - node.context.currentTime) * 1000, [], false));
}

beforeCalls(AudioScheduledSourceNode.prototype, ["stop"], (node, [when = 0]) => endSound(node, when));
beforeCalls(AudioBufferSourceNode.prototype, ["start"], (node, [when = 0, offset = 0, length]) => {
  if (!node.buffer || (node.loop && length === undefined)) return;
  const seconds = (length ?? node.buffer.duration - offset) / node.playbackRate.value;
  endSound(node, Math.max(when, node.context.currentTime) + seconds);
});
