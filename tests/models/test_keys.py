"""Each keyring test is a process with a bus and a home of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

from studio.base.errors import StudioError
from studio.models.keys import clean_key
from tests.models.rig import KEY

PRELUDE = f"""
import asyncio, sys, threading
from studio.base.errors import StudioError
from studio.models.keys import KeyStore

KEY, HERE, store = {KEY!r}, ("openai", "https://models.example/v1"), KeyStore()

def do(step):
    try:
        return asyncio.run(step)
    except StudioError as error:
        return error.code
"""
WITH_KEYRING = """
printf made-up | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
daemon=$!
"$@"; status=$?
kill $daemon; wait $daemon; exit $status
"""
AWAIT_KEYRING = """
import secretstorage
from jeepney.bus_messages import message_bus
bus = secretstorage.dbus_init()
while not bus.send_and_get_reply(message_bus.NameHasOwner("org.freedesktop.secrets")).body[0]:
    pass
"""
# A bus that starts no services, so that no unlock dialog can open.
BUS = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"""


def run(home, code, *, keyring=False, **environment):
    code = PRELUDE + (AWAIT_KEYRING if keyring else "") + textwrap.dedent(code)
    (home / "bus.xml").write_text(BUS)
    command = ["dbus-run-session", f"--config-file={home / 'bus.xml'}", "--"]
    command += ["sh", "-c", WITH_KEYRING, "sh"] if keyring else []
    places = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(home))
    done = subprocess.run(
        [*command, sys.executable, "-c", code],
        env={"PATH": os.environ["PATH"], **places, **environment},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def is_in_a_file(home):
    return any(KEY.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_key_outlives_the_process_for_its_own_server_only_until_forgotten(tmp_path):
    assert run(tmp_path, "print(do(store.put(*HERE, f' {KEY} ')))", keyring=True) == ["None"]
    assert not is_in_a_file(tmp_path)
    code = """
        print(do(store.get("openai", "Models.Example/")))
        print(do(store.get("openai", "http://models.example/v1")))
        print(do(store.get("openai", "https://models.example:8443/v1")))
        print(do(store.get("openai", "https://other.example/v1")))
        print(do(store.forget(*HERE)), do(store.forget(*HERE)), do(store.get(*HERE)))
    """
    assert run(tmp_path, code, keyring=True) == [KEY] + ["None"] * 6


def test_the_key_given_last_wins(tmp_path):
    code = """
        do(store.put(*HERE, "stored"))
        store.keep_until_quit(*HERE, "kept")
        print(do(store.get(*HERE)), do(KeyStore().get(*HERE)))
        do(store.put(*HERE, "newer"))
        print(do(store.get(*HERE)))
    """
    assert run(tmp_path, code, keyring=True) == ["kept", "stored", "newer"]


def test_a_locked_keyring_says_so(tmp_path):
    code = """
        do(store.put(*HERE, KEY))
        secretstorage.get_default_collection(bus).lock()
        print(do(store.get(*HERE)), do(store.put(*HERE, KEY)))
    """
    assert run(tmp_path, code, keyring=True) == ["keyring_locked"] * 2


def test_without_a_keyring_a_key_can_only_be_kept_in_memory(tmp_path):
    code = """
        print(do(store.put(*HERE, KEY)), do(store.get(*HERE)))
        store.keep_until_quit(*HERE, KEY)
        print(do(store.get(*HERE)), do(store.forget(*HERE)), do(store.get(*HERE)))
    """
    assert run(tmp_path, code) == ["no_keyring", "None", KEY, "None", "None"]
    assert not is_in_a_file(tmp_path)


def test_a_backend_that_writes_plain_text_is_refused(tmp_path):
    (tmp_path / "plain.py").write_text(
        "import pathlib, keyring.backend\n"
        "class Ring(keyring.backend.KeyringBackend):\n"
        "    priority = 9\n"
        "    def get_password(self, service, name): return None\n"
        "    def set_password(self, service, name, key):\n"
        "        (pathlib.Path.home() / 'keys').write_text(key)\n"
    )
    chosen = {"PYTHONPATH": str(tmp_path), "PYTHON_KEYRING_BACKEND": "plain.Ring"}
    assert run(tmp_path, "print(do(store.put(*HERE, KEY)))", **chosen) == ["no_keyring"]
    assert not is_in_a_file(tmp_path)
    run(tmp_path, "import keyring; keyring.set_password('a', 'b', KEY)", **chosen)
    assert is_in_a_file(tmp_path)


def test_a_prompt_that_is_never_answered_blocks_neither_the_loop_nor_quitting(tmp_path):
    code = """
        from keyring.backends.SecretService import Keyring
        prompting = threading.Event()
        Keyring.get_password = lambda *_: (prompting.set(), threading.Event().wait())

        async def quit_while_prompting():
            asking = asyncio.create_task(store.get(*HERE))
            await asyncio.to_thread(prompting.wait)
            print(asking.done())

        asyncio.run(quit_while_prompting())
    """
    assert run(tmp_path, code, keyring=True) == ["False"]


@pytest.mark.parametrize(
    "typed", [" {}\r\n", '"{}"', "“{}”", "Bearer {}", "'bearer  {}'", "\u200b{}\u00a0"]
)
def test_a_pasted_key_loses_its_wrapping(typed):
    assert clean_key(typed.format(KEY)) == KEY


@pytest.mark.parametrize("typed", ["", "Bearer ", f"{KEY}\nX-More: 1", f"{KEY}…", f"{KEY}\0"])
def test_a_key_that_cannot_go_in_a_header_is_refused_without_being_repeated(typed):
    with pytest.raises(StudioError) as caught:
        clean_key(typed)
    assert caught.value.code == "bad_key"
    assert KEY not in str(caught.value)
