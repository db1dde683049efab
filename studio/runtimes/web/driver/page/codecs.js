// Stands in for what the studio's browser lacks and players' browsers have, so no game is blamed.

const AAC_NAME = /\.(aac|m4a)([?#]|$)|^data:audio\/(aac|mp4|x-m4a)/i;
const SILENCE = "data:audio/wav;base64,UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==";
const lacksAac = !document.createElement("audio").canPlayType("audio/aac");
const noteSilence = () => console.error("The studio cannot play AAC, so silence stood in for a sound. Players' browsers can.");

/** Whether these bytes start as a stream of AAC does, or as the MP4 file that holds one. */
function isAac(buffer) {
  if (!(buffer instanceof ArrayBuffer) || buffer.byteLength < 12) return false;
  const bytes = new Uint8Array(buffer);
  const hasTag = String.fromCharCode(...bytes.subarray(0, 3)) === "ID3";
  const at = hasTag ? 10 + bytes.subarray(6, 10).reduce((size, part) => size * 128 + part) : 0;
  return (bytes[at] === 0xff && (bytes[at + 1] & 0xf6) === 0xf0) || String.fromCharCode(...bytes.subarray(4, 8)) === "ftyp";
}

if (lacksAac) {
  const { decodeAudioData } = BaseAudioContext.prototype;
  BaseAudioContext.prototype.decodeAudioData = function (buffer, ...rest) {
    if (!isAac(buffer)) return decodeAudioData.call(this, buffer, ...rest);
    noteSilence();
    const silence = this.createBuffer(2, this.sampleRate, this.sampleRate);
    return real.Promise.resolve().then(() => (rest[0]?.(silence), silence));
  };

  const { play } = HTMLMediaElement.prototype;
  const holdsAac = (media) => [media, ...media.children].some((each) => AAC_NAME.test(each.src));
  HTMLMediaElement.prototype.play = function () {
    if (!holdsAac(this)) return play.call(this);
    return play.call(this).catch((reason) => (reason.name === "NotSupportedError" ? noteSilence() : real.Promise.reject(reason)));
  };
}

/** Has a sound that is being loaded turn to silence, if it fails for being AAC. */
function silenceIfAac(media) {
  const replace = (event) => {
    if (!lacksAac || !AAC_NAME.test(media.src)) return;
    event.stopImmediatePropagation();
    noteSilence();
    media.src = SILENCE;
  };
  media.addEventListener("error", replace, { once: true, capture: true });
}
