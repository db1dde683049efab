// Looping music, from a short score or from a file.

import { audio, hertz, isMuted, loadRecording, recordings } from "./sound.js";

const LOOK_AHEAD = 0.25;
const SEMITONES = { C: 0, D: 2, E: 4, F: 5, G: 7, A: 9, B: 11 };

// `partials` are the strengths of the harmonics. A note with a `ring` dies away in that time; others are held.
const INSTRUMENTS = {
  pluck: { partials: [1, 0.5, 0.25, 0.12, 0.06, 0.03], attack: 0.004, ring: 0.7, volume: 0.09 },
  bell: { partials: [1, 0, 0.22, 0, 0, 0.08], attack: 0.003, ring: 1.6, volume: 0.08 },
  marimba: { partials: [1, 0, 0, 0.25], attack: 0.003, ring: 0.45, volume: 0.13 },
  flute: { partials: [1, 0.22, 0.1, 0.02], attack: 0.05, release: 0.15, volume: 0.06 },
  pad: { partials: [1, 0.3, 0.14, 0.05], attack: 0.4, release: 0.7, volume: 0.022 },
  chip: { partials: [1, 0, 0.33, 0, 0.2, 0, 0.14, 0, 0.08], attack: 0.005, release: 0.06, volume: 0.035 },
  bass: { partials: [1, 0.5, 0.16, 0.05], attack: 0.01, release: 0.1, volume: 0.1 },
};
const DRUMS = {
  k: { from: 140, to: 45, ring: 0.2, volume: 0.26 },
  s: { filter: "bandpass", pitch: 1900, ring: 0.14, volume: 0.15 },
  h: { filter: "highpass", pitch: 7500, ring: 0.05, volume: 0.05 },
};

let tune = null; // { source, tracks, stepSeconds, volume, step }
let playing = null; // { output, nextAt }, while it can be heard
let noise = null;

/** Loops a score, or the sound file at a path, in place of what was playing. `null` stops the music. */
export function playMusic(source) {
  if ((source ?? null) === (tune?.source ?? null)) return;
  fadeOut();
  tune = source ? { source, step: 0, ...(typeof source === "string" ? { volume: 0.4 } : readScore(source)) } : null;
  if (typeof source === "string" && !recordings.has(source)) loadRecording(source);
}

/** Returns each track as a list of steps, in which a step is null or { notes, steps }. Two steps make a beat. */
export function readScore({ tempo = 100, volume = 1, ...parts }) {
  if (!(tempo >= 20 && tempo <= 400)) throw new Error("Music: the tempo must be from 20 to 400.");
  const tracks = Object.entries(parts).map(([name, written]) => {
    const instrument = name.replace(/\d+$/, "");
    if (instrument !== "drums" && !INSTRUMENTS[instrument]) {
      throw new Error(`Music: there is no instrument "${name}". Use: ${Object.keys(INSTRUMENTS).join(", ")}, drums.`);
    }
    const steps = written.split(/[\s|]+/).filter(Boolean).flatMap((word) => {
      const [, sounds, count = 1] = word.match(/^(.+?)(?::([1-9]\d?))?$/);
      const notes = sounds === "." ? null : sounds.split("+").map((each) => readNote(each, instrument));
      return [notes && { notes, steps: Number(count) }, ...Array(count - 1).fill(null)];
    });
    return { instrument, steps };
  });
  return { tracks, volume, stepSeconds: 30 / tempo };
}

function readNote(word, instrument) {
  if (instrument === "drums") {
    if (DRUMS[word]) return word;
    throw new Error(`Music: "${word}" is not a drum. Use k, s, h or a dot.`);
  }
  const [, letter, accidental, octave] = word.match(/^([A-G])([#b]?)([0-8])$/) ?? [];
  if (!letter) throw new Error(`Music: "${word}" is not a note such as C4, F#3, Bb4:2 or C4+E4, or a dot.`);
  return SEMITONES[letter] + ({ "#": 1, b: -1 }[accidental] ?? 0) + (octave - 4) * 12;
}

/** Call often. It queues the next notes, or fades the music out if it is not to be heard. */
export function updateMusic(isWanted) {
  if (!audio || !tune || !isWanted || isMuted()) return fadeOut();
  if (!tune.tracks) {
    if (playing || !recordings.has(tune.source)) return;
    playing = { output: openOutput(), loop: new AudioBufferSourceNode(audio, { buffer: recordings.get(tune.source), loop: true }) };
    playing.loop.connect(playing.output);
    return playing.loop.start();
  }
  playing ??= { output: openOutput(), nextAt: 0 };
  const now = audio.currentTime;
  if (playing.nextAt < now) playing.nextAt = now + 0.05;
  for (; playing.nextAt < now + LOOK_AHEAD; playing.nextAt += tune.stepSeconds, tune.step++) {
    for (const { instrument, steps } of tune.tracks) {
      const step = steps[tune.step % steps.length];
      for (const note of step?.notes ?? []) {
        if (instrument === "drums") strike(DRUMS[note], playing.nextAt);
        else sound(INSTRUMENTS[instrument], note, playing.nextAt, step.steps * tune.stepSeconds);
      }
    }
  }
}

/** A score gets one quiet echo, which makes plain tones sound as if in a room. */
function openOutput() {
  const output = new GainNode(audio, { gain: tune.volume });
  output.connect(audio.destination);
  if (tune.tracks) {
    const echo = new DelayNode(audio, { delayTime: Math.min(1, tune.stepSeconds * 1.5) });
    output.connect(echo).connect(new GainNode(audio, { gain: 0.18 })).connect(audio.destination);
  }
  return output;
}

function fadeOut() {
  if (!playing) return;
  playing.output.gain.setTargetAtTime(0, audio.currentTime, 0.05);
  playing.loop?.stop(audio.currentTime + 0.3);
  playing = null;
}

function sound(instrument, note, start, seconds) {
  const { partials, attack, ring, release, volume } = instrument;
  instrument.wave ??= new PeriodicWave(audio, { imag: [0, ...partials] });
  const tone = new OscillatorNode(audio, { periodicWave: instrument.wave, frequency: hertz(note) });
  const held = ring ? attack : Math.max(attack, seconds * 0.85);
  shapeAndPlay(tone, tone, start, { attack, held, tail: ring ?? release * 2, volume });
}

function strike({ from, to, filter, pitch, ring, volume }, start) {
  const envelope = { attack: 0.002, held: 0.002, tail: ring, volume };
  if (!filter) {
    const tone = new OscillatorNode(audio);
    tone.frequency.setValueAtTime(from, start);
    tone.frequency.exponentialRampToValueAtTime(to, start + ring / 2);
    return shapeAndPlay(tone, tone, start, envelope);
  }
  if (!noise) {
    noise = audio.createBuffer(1, 12000, audio.sampleRate);
    // Not from Math.random, so that a seeded game plays alike with and without sound.
    noise.copyToChannel(Float32Array.from({ length: noise.length }, (_, i) => (Math.sin(i * 127.1) * 43758.5453) % 1), 0);
  }
  const hiss = new AudioBufferSourceNode(audio, { buffer: noise });
  shapeAndPlay(hiss, hiss.connect(new BiquadFilterNode(audio, { type: filter, frequency: pitch })), start, envelope);
}

function shapeAndPlay(source, last, start, { attack, held, tail, volume }) {
  const loudness = new GainNode(audio, { gain: 0 });
  loudness.gain.setValueAtTime(0, start);
  loudness.gain.linearRampToValueAtTime(volume, start + attack);
  loudness.gain.setValueAtTime(volume, start + held);
  loudness.gain.exponentialRampToValueAtTime(0.0005, start + held + tail);
  last.connect(loudness).connect(playing.output);
  source.start(start);
  source.stop(start + held + tail);
}
