// Randomness that is the same in every run.

let seed = settings.seed;

function randomWord() {
  seed = (seed + 0x9e3779b9) | 0;
  let word = Math.imul(seed ^ (seed >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return (word ^ (word >>> 16)) >>> 0;
}

Math.random = () => randomWord() / 2 ** 32;

const fillRandomly = crypto.getRandomValues.bind(crypto);
Crypto.prototype.getRandomValues = (array) => {
  fillRandomly(array); // Throws what it should for a wrong argument.
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  for (let i = 0; i < bytes.length; i++) bytes[i] = randomWord();
  return array;
};
Crypto.prototype.randomUUID = () =>
  "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (randomWord() % 16).toString(16));
