"""Renders voices into a WAV file.

Invariants:
- The same voices and seed give the same bytes.
- A sound starts and ends at zero and has no DC offset, so it does not click.
- Its loudest tenth of a second is equally loud in every sound, unless it would then clip.
"""

import io
import itertools
import math
import random
import wave
from array import array
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

RATE = 44_100

_LOUDNESS = 10 ** (-17 / 20)  # Leaves room for a few sounds at once, over music.
_PEAK = 10 ** (-1 / 20)
_WINDOW = RATE // 10
_RELEASE_SECONDS = 0.008  # A faster stop is heard as a click.
_HIGHEST_HZ = 16_000

Wave = Literal["sine", "triangle", "square", "saw", "bell", "noise", "rumble"]


class Voice(NamedTuple):
    """One tone or burst of noise. Times are in seconds."""

    wave: Wave
    """`noise` is a band around the frequency, and `rumble` is all below it."""
    hz: float
    end_hz: float
    seconds: float
    start: float = 0
    level: float = 1
    attack: float = 0.003
    decay: float = 3
    """It dies away to e to the minus this, before its final release."""
    vibrato: float = 0
    """In semitones."""
    vibrato_hz: float = 0


def render(voices: Sequence[Voice], seed: str) -> bytes:
    """Mix the voices into a mono, 16-bit WAV. Blocks, for some 40 ms a second of each voice."""
    chance = random.Random(seed)
    mix = [0.0] * max(round(v.start * RATE) + round(v.seconds * RATE) for v in voices)
    for voice in voices:
        shaped = zip(_waveform(voice, chance), _envelope(voice), strict=True)
        for at, (sample, gain) in enumerate(shaped, round(voice.start * RATE)):
            mix[at] += sample * gain
    mix = _centred(mix)
    gain = 32767 * min(_LOUDNESS / _loudness(mix), _PEAK / max(map(abs, mix)))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, len(mix), "NONE", ""))
        writer.writeframes(array("h", (round(sample * gain) for sample in mix)).tobytes())
    return file.getvalue()


def outline(wav: bytes, columns: int) -> list[float]:
    """List the peak, from 0 to 1, of each of so many equal parts of a WAV that `render` made."""
    with wave.open(io.BytesIO(wav)) as reader:
        samples = array("h", reader.readframes(reader.getnframes()))
    edges = (len(samples) * column // columns for column in range(columns + 1))
    return [max(map(abs, samples[a:b]), default=0) / 32767 for a, b in itertools.pairwise(edges)]


def _frequencies(voice: Voice) -> Iterator[float]:
    """Yield the frequency at each sample, in cycles a sample."""
    count = round(voice.seconds * RATE)
    glide = math.log2(voice.end_hz / voice.hz) / count
    depth, speed = voice.vibrato / 12, math.tau * voice.vibrato_hz / RATE
    for at in range(count):
        yield min(voice.hz * 2 ** (glide * at + depth * math.sin(speed * at)), _HIGHEST_HZ) / RATE


def _waveform(voice: Voice, chance: random.Random) -> Iterator[float]:
    if voice.wave in ("noise", "rumble"):
        yield from _filtered_noise(voice, chance)
        return
    cycles = smooth = 0.0
    for at, step in enumerate(_frequencies(voice)):
        phase = cycles % 1
        if voice.wave == "sine":
            yield math.sin(math.tau * phase)
        elif voice.wave == "triangle":
            yield 4 * abs((phase + 0.75) % 1 - 0.5) - 1
        elif voice.wave == "bell":  # Frequency modulation, whose overtones die first.
            brightness = 1.2 * math.exp(-12 * at / RATE)
            yield math.sin(math.tau * phase + brightness * math.sin(math.tau * 3.5 * cycles))
        else:
            sample = _saw(phase, step)
            if voice.wave == "square":
                sample -= _saw((phase + 0.5) % 1, step)
            smooth += 0.5 * (0.7 * sample - smooth)  # Softens all above 5 kHz.
            yield smooth
        cycles += step


def _saw(phase: float, step: float) -> float:
    """Return a saw wave with its edge rounded (PolyBLEP), as a sharp one aliases."""
    sample = 2 * phase - 1
    if phase < step:
        return sample + (1 - phase / step) ** 2
    return sample - (1 - (1 - phase) / step) ** 2 if phase > 1 - step else sample


def _filtered_noise(voice: Voice, chance: random.Random) -> Iterator[float]:
    """Pass white noise through a state-variable filter, at a level that its cut-off leaves even."""
    first = second = 0.0
    for step in _frequencies(voice):
        g = math.tan(math.pi * step)
        band = (first + g * (2 * chance.random() - 1 - second)) / (1 + g * (g + 1))
        low = second + g * band
        first, second = 2 * band - first, 2 * low - second
        yield math.tanh((band if voice.wave == "noise" else low) * 0.7 / math.sqrt(step))


def _envelope(voice: Voice) -> Iterator[float]:
    count = round(voice.seconds * RATE)
    attack = max(1, min(voice.attack * RATE, count / 2))
    release = max(1, min(max(_RELEASE_SECONDS * RATE, count / 5), count / 2))
    for at in range(count):
        edge = min(1, at / attack, (count - 1 - at) / release)
        fall = math.exp(-voice.decay * max(0, at - attack) / count)
        yield voice.level * fall * edge * edge * (3 - 2 * edge)


def _centred(mix: list[float]) -> list[float]:
    """Take the mean out of a sound, without moving its two ends."""
    arch = [math.sin(math.pi * at / (len(mix) - 1)) ** 2 for at in range(len(mix))]
    offset = math.fsum(mix) / math.fsum(arch)
    return [sample - offset * weight for sample, weight in zip(mix, arch, strict=True)]


def _loudness(mix: list[float]) -> float:
    """Return the RMS of the loudest window, with less bass and more treble, as an ear hears it."""
    bass = middle = 0.0
    energy = [0.0] * _WINDOW
    for sample in mix:
        bass += 0.012 * (sample - bass)
        middle += 0.22 * (sample - bass - middle)
        energy.append(energy[-1] + (1.65 * (sample - bass) - 0.65 * middle) ** 2)
    loudest = max(late - early for early, late in zip(energy, energy[_WINDOW:], strict=False))
    return math.sqrt(loudest / _WINDOW)
