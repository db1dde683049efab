"""The sound effects that can be made, and how a variation, a pitch and a length change one."""

import random
from collections.abc import Sequence

from studio.workspace.sounds.synth import Voice, Wave, render

MAX_PITCH = 12  # Semitones, up or down.
MIN_SECONDS, MAX_SECONDS = 0.03, 3.0

_TONES: tuple[Wave, ...] = ("square", "triangle", "saw", "bell")


def _notes(
    wave: Wave, hz: float, semitones: Sequence[int], each: float, last: float
) -> list[Voice]:
    """Play notes one after another, for `each` seconds, and let the last ring for `last`."""
    pitches = [hz * 2 ** (semitone / 12) for semitone in semitones]
    short = [Voice(wave, f, f, each * 1.2, at * each, decay=0.7) for at, f in enumerate(pitches)]
    return [*short[:-1], short[-1]._replace(seconds=last, decay=3.5)]


PRESETS: dict[str, list[Voice]] = {
    "coin": _notes("square", 932, (0, 7), 0.065, 0.3),
    "pickup": _notes("triangle", 587, (0, 4, 9), 0.045, 0.16),
    "powerup": [
        *_notes("square", 330, (0, 4, 7, 12, 16, 19, 24), 0.055, 0.3),
        Voice("sine", 165, 660, 0.5, level=0.4, decay=1, vibrato=0.5, vibrato_hz=18),
    ],
    "heal": [
        Voice("sine", hz, hz * 1.01, 0.5, at * 0.07, attack=0.05, vibrato=0.15, vibrato_hz=7)
        for at, hz in enumerate((523, 659, 784, 1047))
    ],
    "magic": [
        *(
            Voice("bell", hz, hz, 0.4, at * 0.055, decay=5)
            for at, hz in enumerate((1175, 1760, 1480, 2349, 1976, 2637))
        ),
        Voice("noise", 4000, 9000, 0.6, level=0.12, attack=0.15),
    ],
    "jump": [Voice("square", 210, 640, 0.2, decay=2)],
    "land": [Voice("sine", 170, 60, 0.14), Voice("rumble", 900, 200, 0.11, level=0.7, decay=4)],
    "step": [Voice("noise", 900, 450, 0.09, attack=0.006), Voice("sine", 140, 90, 0.07, level=0.6)],
    "bounce": [Voice("triangle", 170, 430, 0.3, vibrato=2.5, vibrato_hz=22)],
    "whoosh": [
        Voice("noise", 350, 2200, 0.22, attack=0.11, decay=0),
        Voice("noise", 2200, 500, 0.24, 0.15, attack=0.04),
    ],
    "shoot": [Voice("square", 900, 160, 0.16), Voice("noise", 3500, 900, 0.07, level=0.8)],
    "laser": [Voice("saw", 2400, 260, 0.26, decay=2), Voice("sine", 2480, 250, 0.26, level=0.4)],
    "hit": [Voice("noise", 2200, 500, 0.12, decay=4), Voice("triangle", 280, 70, 0.16)],
    "hurt": [
        Voice("saw", 480, 130, 0.28, decay=2, vibrato=1.5, vibrato_hz=32),
        Voice("noise", 1400, 500, 0.08, level=0.6),
    ],
    "explosion": [
        Voice("rumble", 2600, 90, 0.95, decay=4),
        Voice("sine", 110, 36, 0.55, level=0.8),
    ],
    "break": [
        Voice("noise", hz, hz * 0.6, 0.13, start, level=1 - 2.5 * start, decay=4)
        for hz, start in ((1300, 0), (4200, 0.025), (2500, 0.08), (5200, 0.15), (3300, 0.22))
    ],
    "splash": [
        Voice("noise", 3200, 900, 0.5, attack=0.025, decay=4),
        *(
            Voice("sine", hz, hz * 2.2, 0.06, start, level=0.35)
            for hz, start in ((320, 0.02), (540, 0.14), (430, 0.25))
        ),
    ],
    "pop": [Voice("sine", 330, 1250, 0.08, decay=2)],
    "click": [
        Voice("sine", 1500, 950, 0.045, attack=0.0015),
        Voice("noise", 4000, 3000, 0.02, level=0.3, attack=0.0015),
    ],
    "blip": [Voice("square", 620, 620, 0.06, decay=0.8)],
    "confirm": _notes("bell", 659, (0, 5), 0.08, 0.28),
    "error": [Voice("square", 185, 180, 0.1, decay=0.5), Voice("square", 147, 140, 0.2, 0.13)],
    "alarm": [Voice("saw", 720, 720, 0.9, attack=0.02, decay=0, vibrato=3, vibrato_hz=3.3)],
    "win": [
        *_notes("square", 523, (0, 4, 7, 12, 7, 12), 0.11, 0.7),
        *(Voice("triangle", hz, hz, 0.7, 0.55, level=0.5) for hz in (262, 659, 784)),
    ],
    "lose": [
        *_notes("triangle", 392, (0, -2, -4), 0.2, 0.24),
        Voice("triangle", 262, 220, 0.7, 0.6, decay=2, vibrato=0.4, vibrato_hz=6),
    ],
}


def voices_of(
    preset: str, variation: int = 0, pitch: float = 0, seconds: float | None = None
) -> list[Voice]:
    """Describe a sound. Variation 0 is the preset itself, and `pitch` is in semitones."""
    voices = PRESETS[preset]
    if variation:
        voices = _varied(voices, random.Random(f"{preset} {variation}"))
    return _scaled(voices, 2 ** (pitch / 12), seconds / length_of(voices) if seconds else 1)


def length_of(voices: Sequence[Voice]) -> float:
    return max(voice.start + voice.seconds for voice in voices)


def make_wav(
    preset: str, variation: int = 0, pitch: float = 0, seconds: float | None = None
) -> bytes:
    """Render a sound, as `voices_of` describes it. Blocks."""
    return render(voices_of(preset, variation, pitch, seconds), f"{preset} {variation}")


def _varied(voices: Sequence[Voice], chance: random.Random) -> list[Voice]:
    """Change the key, the speed, the timbre and the glides. A tune stays the same tune."""

    def about(most: float) -> float:
        """Draw a factor between 1/most and most. Only `random` is the same in every Python."""
        return float(most ** (2 * chance.random() - 1))

    tone, glide, decay = _TONES[int(chance.random() * len(_TONES))], about(1.4), about(1.4)
    changed = [
        voice._replace(
            wave=tone if voice.wave in _TONES else voice.wave,
            end_hz=voice.hz * (voice.end_hz / voice.hz) ** glide,
            decay=voice.decay * decay,
            level=voice.level * about(1.2),
            vibrato_hz=voice.vibrato_hz * about(1.3),
        )
        for voice in voices
    ]
    return _scaled(changed, about(1.35), about(1.25))


def _scaled(voices: Sequence[Voice], pitch: float, time: float) -> list[Voice]:
    return [
        voice._replace(
            hz=voice.hz * pitch,
            end_hz=voice.end_hz * pitch,
            start=voice.start * time,
            seconds=voice.seconds * time,
            attack=voice.attack * (time if voice.attack > 0.01 else 1),  # A strike stays sharp.
        )
        for voice in voices
    ]
