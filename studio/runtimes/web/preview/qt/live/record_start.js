// Opens the recorder's script, whose files are joined into one function that is given `settings`.

if (window !== top || location.protocol !== "http:") return;

// Taken before the game runs, as it may replace any of them.
const real = {
  interval: setInterval.bind(window),
  listen: addEventListener.bind(window),
  say: console.debug.bind(console),
  stringify: JSON.stringify,
  json: Function.call.bind(Response.prototype.json),
  dispatch: Function.call.bind(EventTarget.prototype.dispatchEvent),
  Promise,
};
[settings.seed] = crypto.getRandomValues(new Int32Array(1));
