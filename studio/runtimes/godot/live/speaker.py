"""Plays a game's samples on Linux through ALSA, which leads to PipeWire or PulseAudio if they run.

Qt Multimedia would do the same, at the cost of more libraries than the installer has room for.
"""

import contextlib
import ctypes
import queue
import threading

_FRAME_BYTES = 4
_PLAYBACK, _S16_LE, _INTERLEAVED = 0, 2, 3
_BUFFER_MICROSECONDS = 300_000
_LEAD_SECONDS = 0.05  # Silence before a sound, so that its next piece may come that late.
_MAX_PIECES = 3  # With more waiting, the sound would lag behind the picture.
_MAX_PIECE_SECONDS = 0.5
_STRETCH_BYTES = 40 * _FRAME_BYTES


class Speaker:
    """Opens the device at the first sound, on a thread of its own, as every call can block."""

    def __init__(self) -> None:
        self._pieces: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self.has_failed = False

    def play(self, rate: int, samples: bytes) -> None:
        """Queue 16-bit stereo. It is dropped if the device is behind, or if there is none."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, args=[rate], daemon=True)
            self._thread.start()
        if self._pieces.qsize() < _MAX_PIECES:
            self._pieces.put(samples[: int(rate * _MAX_PIECE_SECONDS) * _FRAME_BYTES])

    def close(self) -> None:
        self._pieces.put(None)

    def _run(self, rate: int) -> None:
        try:
            with contextlib.closing(_Device(rate)) as device:
                while (piece := self._pieces.get()) is not None:
                    device.write(piece)
        except OSError:
            self.has_failed = True


class _Device:
    def __init__(self, rate: int) -> None:
        self._alsa, self._pcm = ctypes.CDLL("libasound.so.2"), ctypes.c_void_p()
        self._lead = int(rate * _LEAD_SECONDS)
        if self._alsa.snd_pcm_open(ctypes.byref(self._pcm), b"default", _PLAYBACK, 0) < 0:
            raise OSError("There is no sound device.")
        form = (_S16_LE, _INTERLEAVED, 2, rate, True, _BUFFER_MICROSECONDS)
        if self._alsa.snd_pcm_set_params(self._pcm, *form) < 0:
            self.close()
            raise OSError("The sound device does not take this format.")

    def write(self, samples: bytes) -> None:
        alsa, waiting = self._alsa, ctypes.c_long()
        if alsa.snd_pcm_delay(self._pcm, ctypes.byref(waiting)) < 0 or waiting.value <= 0:
            alsa.snd_pcm_drop(self._pcm)
            alsa.snd_pcm_prepare(self._pcm)
            samples = bytes(self._lead * _FRAME_BYTES) + samples
        elif waiting.value < self._lead:
            samples = _stretched(samples)
        alsa.snd_pcm_writei(self._pcm, samples, ctypes.c_ulong(len(samples) // _FRAME_BYTES))
        alsa.snd_pcm_start(self._pcm)  # By itself it starts only once its buffer is full.

    def close(self) -> None:
        self._alsa.snd_pcm_close(self._pcm)


def _stretched(samples: bytes) -> bytes:
    """Repeat a frame now and then. With no device to pace it, Godot mixes a little too slowly."""
    starts = range(0, len(samples), _STRETCH_BYTES)
    return b"".join(samples[at : at + _STRETCH_BYTES + _FRAME_BYTES] for at in starts)
