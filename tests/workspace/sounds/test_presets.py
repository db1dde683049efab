import hashlib
import io
import itertools
import math
import wave
from array import array

import pytest

from studio.workspace.sounds.presets import MAX_PITCH, MIN_SECONDS, PRESETS, make_wav


def samples_of(wav):
    with wave.open(io.BytesIO(wav)) as reader:
        assert reader.getparams()[:3] == (1, 2, 44_100)
        return [each / 32768 for each in array("h", reader.readframes(reader.getnframes()))]


def decibels(samples):
    """The plain RMS of the loudest tenth of a second."""
    energy = [0] * 4410 + list(itertools.accumulate(each * each for each in samples))
    return 10 * math.log10(max(b - a for a, b in zip(energy, energy[4410:], strict=False)) / 4410)


def crossings(samples):
    return sum(a < 0 <= b for a, b in itertools.pairwise(samples))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_sound_does_not_click_or_clip_and_is_as_loud_as_the_others(preset):
    plain = samples_of(make_wav(preset))
    extremes = [make_wav(preset, 7, pitch, MIN_SECONDS) for pitch in (-MAX_PITCH, MAX_PITCH)]
    for samples in (plain, *map(samples_of, extremes)):
        assert (samples[0], samples[-1]) == (0, 0)
        assert max(map(abs, samples[:2] + samples[-2:])) < 0.02
        assert 0.1 < max(map(abs, samples)) < 0.9
        assert abs(sum(samples) / len(samples)) < 1e-4
    assert -22 < decibels(plain) < -12


def test_the_same_arguments_give_the_same_bytes_and_each_variation_others():
    takes = [make_wav("hit", variation) for variation in (0, 1, 2, -1, 10**30)]
    assert len(set(takes)) == len(takes)
    assert hashlib.sha256(takes[1]).hexdigest()[:16] == "1f99d7c262b6a11e"


def test_pitch_and_length_are_independent():
    plain, high = (samples_of(make_wav("blip", pitch=pitch)) for pitch in (0, 12))
    long = samples_of(make_wav("blip", seconds=0.24))
    assert (len(high), len(long)) == (len(plain), round(0.24 * 44_100))
    assert crossings(high) / crossings(plain) == pytest.approx(2, rel=0.05)
    assert crossings(long) / crossings(plain) == pytest.approx(4, rel=0.05)
