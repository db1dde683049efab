"""A screen, a mouse and a keyboard for a program that we can only see from outside.

Controls are found as a screen reader finds them, over AT-SPI. Clicks and keys are the X server's.
"""

import contextlib
import os
import subprocess
import time
import uuid
from pathlib import Path
from subprocess import DEVNULL, PIPE

from jeepney import DBusAddress, DBusErrorResponse, Properties, new_method_call
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg
from PySide6.QtGui import QGuiApplication

PATIENCE = 240
_ACCESSIBLE = "org.a11y.atspi.Accessible"
_USABLE = 1 << 8 | 1 << 25  # Enabled and showing.
_EDITABLE = 1 << 7
_BUS = """<busconfig><listen>{address}</listen><auth>EXTERNAL</auth><policy context="default">
<allow user="{user}"/><allow user="root"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.5)
    return result


@contextlib.contextmanager
def open_desktop(work: Path, user: int):
    """Start a screen and a bus. Their sockets are abstract, so another root can reach them."""
    address = f"unix:abstract=playpen-check-{uuid.uuid4().hex}"
    (work / "bus.conf").write_text(_BUS.format(address=address, user=user))
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-noreset"]
    bus = ["dbus-daemon", f"--config-file={work / 'bus.conf'}", "--print-address"]
    with contextlib.ExitStack() as stack:
        said = []
        for command in (screen, bus):
            process = stack.enter_context(subprocess.Popen(command, stdout=PIPE, stderr=DEVNULL))
            stack.callback(process.terminate)
            said.append(process.stdout.readline().decode().strip())
            assert said[-1], f"{command[0]} did not start."
        os.environ["DISPLAY"] = f":{said[0]}"
        desktop = Desktop(address, work)
        stack.callback(desktop.close)
        yield desktop


class Desktop:
    def __init__(self, address: str, work: Path) -> None:
        self.variables = (f"DISPLAY={os.environ['DISPLAY']}", f"AT_SPI_BUS_ADDRESS={address}")
        self._work = work
        self._bus = open_dbus_connection(address)
        self._qt = QGuiApplication(["desktop", "-platform", "xcb"])

    def close(self):
        self._bus.close()
        self._qt.shutdown()

    def find(self, name, state=0):
        """Wait for the last usable control or label whose name holds `name`; give its middle."""
        x, y, width, height = self._call(name, state, "Component", "GetExtents", "u", (0,))
        return x + width // 2, y + height // 2

    def text_of(self, name):
        """Wait for a text box to hold something, and give that."""
        return self._call(name, 0, "Text", "GetText", "ii", (0, -1))

    def click(self, name):
        self.click_at(*self.find(name))

    def click_at(self, x, y):
        subprocess.check_call(["xdotool", "mousemove", str(x), str(y), "click", "1"])

    def type(self, name, text):
        self.click_at(*self.find(name, _EDITABLE))
        self.press("ctrl+a")
        subprocess.check_call(["xdotool", "type", text])

    def press(self, key):
        subprocess.check_call(["xdotool", "key", key])

    def spot(self, colour, points=200):
        """Find a place in a patch of this colour, or None. The default passes over a thumbnail."""
        image = self._picture().toImage()
        grid = ((x, y) for y in range(0, image.height(), 20) for x in range(0, image.width(), 20))
        found = [at for at in grid if image.pixelColor(*at).name() == colour]
        return found[len(found) // 2] if len(found) > points else None

    def photograph(self, name):
        self._picture().save(str(self._work / f"{name}.png"))

    def _picture(self):
        return self._qt.primaryScreen().grabWindow(0)

    def _call(self, name, state, interface, *method):
        def look():
            with contextlib.suppress(DBusErrorResponse, TimeoutError):  # It changed meanwhile.
                found = dict(self._controls(state))
                near = [each for title, each in found.items() if name in title]
                if place := found.get(name) or (near and near[-1]):
                    place = place.with_interface(f"org.a11y.atspi.{interface}")
                    return self._ask(new_method_call(place, *method))
            return None

        return until(look, f"“{name}”")

    def _controls(self, wanted):
        programs = set(self._ask(message_bus.ListNames())) - {self._bus.unique_name}
        root = "/org/a11y/atspi/accessible/root"
        waiting = [DBusAddress(root, name, _ACCESSIBLE) for name in programs if name[0] == ":"]
        while waiting:
            for name, path in self._ask(new_method_call(waiting.pop(0), "GetChildren")):
                child = DBusAddress(path, name, _ACCESSIBLE)
                state = self._ask(new_method_call(child, "GetState"))[0]
                if state & _USABLE == _USABLE:
                    waiting.append(child)
                    if state & wanted == wanted:
                        yield self._ask(Properties(child).get("Name"))[1], child

    def _ask(self, message):
        return unwrap_msg(self._bus.send_and_get_reply(message, timeout=20))[0]
