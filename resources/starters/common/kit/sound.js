// Sound effects, from files or from oscillators.

import { fetchFile, reportUnused } from "./files.js";
import { load, save } from "./storage.js";
import { settings } from "./tweaks.js";

const SILENT = 0.0001;

/** The AudioContext, once a key or a tap has allowed one. */
export let audio = null;

/** Decoded sound files, by their paths. */
export const recordings = new Map();

let muted = null;

export const isMuted = () => (muted ??= load("muted", false));

export function toggleMute() {
  muted = !isMuted();
  save("muted", muted);
}

/** Browsers allow sound only after a key or a tap, so call this from one. */
export function wakeSound() {
  if (!globalThis.AudioContext) return;
  audio ??= new AudioContext();
  if (audio.state !== "running") audio.resume().catch(() => {});
}

export async function loadRecording(path) {
  try {
    const bytes = await (await fetchFile(path)).arrayBuffer();
    recordings.set(path, await new OfflineAudioContext(1, 1, 44100).decodeAudioData(bytes));
  } catch (error) {
    reportUnused(path)(error);
  }
}

export const loadSounds = () => Promise.all(Object.values(settings.sounds ?? {}).filter((each) => typeof each === "string").map(loadRecording));

/** `note` is in semitones above middle C. */
export const hertz = (note) => 261.63 * 2 ** (note / 12);

/**
 * Plays one of `settings.sounds`, `shift` semitones higher. A sound is the path of a file, or `notes` (semitones
 * above middle C) played `gap` seconds apart, each lasting `length` seconds and bending by `slide` semitones.
 */
export function playSound(name, shift = 0) {
  const sound = settings.sounds?.[name];
  if (!sound) throw new Error(`There is no sound "${name}" in settings.sounds.`);
  if (!audio || isMuted()) return;
  if (typeof sound === "string") {
    const source = new AudioBufferSourceNode(audio, { buffer: recordings.get(sound), playbackRate: 2 ** (shift / 12) });
    source.connect(new GainNode(audio, { gain: 0.5 })).connect(audio.destination);
    return source.start();
  }
  const { notes, wave = "sine", length = 0.15, gap = 0.07, slide = 0, volume = 0.16 } = sound;
  notes.forEach((note, i) => {
    const start = audio.currentTime + i * gap;
    const tone = new OscillatorNode(audio, { type: wave });
    tone.frequency.setValueAtTime(hertz(note + shift), start);
    tone.frequency.exponentialRampToValueAtTime(hertz(note + shift + slide), start + length);
    const loudness = new GainNode(audio, { gain: 0 });
    loudness.gain.setValueAtTime(0, start);
    loudness.gain.linearRampToValueAtTime(volume, start + 0.008);
    loudness.gain.exponentialRampToValueAtTime(SILENT, start + length * 2);
    tone.connect(loudness).connect(audio.destination);
    tone.start(start);
    tone.stop(start + length * 2);
  });
}
