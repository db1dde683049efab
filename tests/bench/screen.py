"""A private X screen, and what a person and a window manager do on it. No program helps."""

import contextlib
import ctypes
import functools
import select
import subprocess
import time
from ctypes import byref, c_char_p, c_int, c_long, c_uint, c_ulong, c_void_p

SIZE = (1280, 800)
_MAPPED, _SELECTION_SENT, _MESSAGE = 19, 31, 33
_STRUCTURE_EVENTS = 1 << 17 | 1 << 19  # Of the root window, and of its children.
_PING_SECONDS = 0.001
_WHOLE_PIXELS, _IMAGE_DATA = 2, 16  # ZPixmap, and where an XImage keeps the address of its pixels.

# An XEvent, as 24 longs: the type, then (for the three kinds above) these.
_Event = c_long * 24
_WINDOW, _MESSAGE_TYPE, _MAPPED_WINDOW, _FORMAT, _DATA = 4, 5, 5, 6, 7


def wait_for(condition, what, seconds=30, every=0.02):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(every)
    return found


@contextlib.contextmanager
def private_screen():
    argv = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-terminate"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield Screen(f":{int(server.stdout.readline())}", server.pid)
        finally:
            server.terminate()


class Screen:
    def __init__(self, name, pid):
        self.name, self.pid, self.window = name, pid, None
        self._xlib, self._xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._xlib.XOpenDisplay.restype = self._xlib.XGetImage.restype = c_void_p
        self._display = c_void_p(self._xlib.XOpenDisplay(name.encode()))
        self._root = self._x("DefaultRootWindow")
        self._own = self._x("CreateSimpleWindow", self._root, 0, 0, 1, 1, 0, 0, 0)
        self._x("SelectInput", self._root, _STRUCTURE_EVENTS)

    def forget_window(self):
        self._x("SetSelectionOwner", self._atom("CLIPBOARD"), 0, 0)
        self._x("Sync", True)
        self.window = None

    def take_window(self):
        """Give the keyboard to the first window that appears."""
        self.window = self._next(_MAPPED)[_MAPPED_WINDOW]
        self._x("SetInputFocus", self.window, 1, 0)

    def resize(self, width, height):
        self._x("ResizeWindow", self.window, width, height)
        self._x("Flush")

    def press(self, *chords):
        for chord in chords:
            codes = [self._code(name) for name in chord.split("+")]
            for is_down, keys in ((True, codes), (False, codes[::-1])):
                for code in keys:
                    self._xtest.XTestFakeKeyEvent(self._display, code, is_down, c_ulong(0))
        self._x("Flush")

    def click(self, x, y):
        self._x("WarpPointer", 0, self.window, 0, 0, 0, 0, x, y)
        for is_down in (True, False):
            self._xtest.XTestFakeButtonEvent(self._display, 1, is_down, c_ulong(0))
        self._x("Flush")

    def copied(self, *chords, every=0.15):
        """Press these and Ctrl+C until something is copied; return the time and the text."""
        clipboard = self._atom("CLIPBOARD")
        self._x("SetSelectionOwner", clipboard, 0, 0)

        def tried():
            if not (owner := self._x("GetSelectionOwner", clipboard)):
                self.press(*chords, "Control_L+c")
            return owner

        wait_for(tried, "the keys to land", every=every)
        when = time.perf_counter()
        self._x("ConvertSelection", clipboard, self._atom("UTF8_STRING"), clipboard, self._own, 0)
        self._next(_SELECTION_SENT)
        text, rest = c_char_p(), [c_ulong(), c_int(), c_ulong(), c_ulong()]
        self._x("GetWindowProperty", self._own, clipboard, 0, 99, 1, 0, *map(byref, [*rest, text]))
        return when, (text.value or b"").decode()

    def pixels(self, x, y, height):
        """Read a column of the window's pixels, as blue, green, red and a spare byte."""
        image = c_void_p(self._x("GetImage", self.window, x, y, 1, height, -1, _WHOLE_PIXELS))
        data = ctypes.string_at(c_void_p.from_address(image.value + _IMAGE_DATA).value, 4 * height)
        self._xlib.XDestroyImage(image)
        return data

    def longest_gap(self, is_over):
        """Time the longest gap between answers to _NET_WM_PING, which Qt's UI thread gives."""
        ping = _Event(_MESSAGE)
        ping[_WINDOW], ping[_MESSAGE_TYPE] = self.window, self._atom("WM_PROTOCOLS")
        ping[_FORMAT], ping[_DATA], ping[_DATA + 2] = 32, self._atom("_NET_WM_PING"), self.window
        longest, last = 0, time.perf_counter()
        while not is_over():
            self._x("SendEvent", self.window, False, 0, byref(ping))
            while self._next(_MESSAGE)[_DATA] != ping[_DATA]:
                pass
            now = time.perf_counter()
            longest, last = max(longest, now - last), now
            time.sleep(_PING_SECONDS)
        return longest

    def _next(self, kind):
        event = _Event()
        while c_uint(event[0]).value != kind:
            while not self._x("Pending"):
                if not select.select([self._x("ConnectionNumber")], [], [], 30)[0]:
                    raise TimeoutError("The window did not appear, or does not answer.")
            self._x("NextEvent", byref(event))
        return event

    def _code(self, name):
        return self._x("KeysymToKeycode", self._xlib.XStringToKeysym(name.encode())) & 0xFF

    @functools.cache  # noqa: B019  There is one screen, for the whole run.
    def _atom(self, name):
        return self._x("InternAtom", name.encode(), False)

    def _x(self, name, *arguments):
        wide = (c_long(each) if isinstance(each, int) else each for each in arguments)
        return getattr(self._xlib, f"X{name}")(self._display, *wide)
