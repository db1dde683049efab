// Sound effects made from oscillators, so there are no files to load.

import { load, save } from "./storage.js";

const SILENT = 0.0001;

let audio = null;
let muted = load("muted", false);

export const isMuted = () => muted;

export function toggleMute() {
  muted = !muted;
  save("muted", muted);
}

/** Browsers allow sound only after a key or a tap, so call this from one. */
export function wakeSound() {
  if (!globalThis.AudioContext) return;
  audio ??= new AudioContext();
  if (audio.state !== "running") audio.resume().catch(() => {});
}

/**
 * Plays `notes` (semitones above middle C) `gap` seconds apart. Each lasts `length` seconds and
 * bends by `slide` semitones. `shift` transposes the whole sound.
 */
export function playSound(sound, shift = 0) {
  if (muted || !audio) return;
  const { notes, wave = "sine", length = 0.15, gap = 0.07, slide = 0, volume = 0.16 } = sound;
  const hertz = (note) => 261.63 * 2 ** ((note + shift) / 12);
  notes.forEach((note, i) => {
    const start = audio.currentTime + i * gap;
    const tone = new OscillatorNode(audio, { type: wave });
    tone.frequency.setValueAtTime(hertz(note), start);
    tone.frequency.exponentialRampToValueAtTime(hertz(note + slide), start + length);
    const loudness = new GainNode(audio, { gain: 0 });
    loudness.gain.setValueAtTime(0, start);
    loudness.gain.linearRampToValueAtTime(volume, start + 0.008);
    loudness.gain.exponentialRampToValueAtTime(SILENT, start + length * 2);
    tone.connect(loudness).connect(audio.destination);
    tone.start(start);
    tone.stop(start + length * 2);
  });
}
