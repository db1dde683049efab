"""Where a key goes, what the host's settings can change, and what runs on the caller's thread."""

import json
import os
import subprocess
import sys

import pytest

from tests.models.rig import KEY, only
from tests.support.servers.model_server import Fail, ModelServer


def run_python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=100
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("key", [KEY, None])
async def test_nothing_of_the_hosts_environment_reaches_a_server(rig, key, monkeypatch, dead_url):
    for maker in ("ANTHROPIC", "OPENAI", "OLLAMA"):
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "PROFILE"):
            monkeypatch.setenv(f"{maker}_{name}", "of-the-host")
        headers = "X-Extra: of-the-host\nAuthorization: of-the-host\nUser-Agent: of-the-host"
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", headers)
        monkeypatch.setenv(f"{maker}_BASE_URL", dead_url)
        monkeypatch.setenv(f"{maker}_HOST", dead_url)
    await rig.ask(model=rig.open(key=key))
    headers = rig.server.headers[0]
    assert "of-the-host" not in json.dumps(headers)
    expected = {"x-api-key": KEY} if rig.api == "anthropic" else {"authorization": f"Bearer {KEY}"}
    sent = {name: headers[name] for name in ("x-api-key", "authorization") if name in headers}
    assert sent == (expected if key else {})


async def test_a_redirect_is_not_followed(rig):
    with ModelServer() as elsewhere:
        rig.server.steps = [Fail(307, headers={"Location": f"{elsewhere.url}/v1/messages"})]
        assert (await rig.failure()).code == "wrong_address"
        assert elsewhere.paths == []


@pytest.fixture
def proxy(monkeypatch):
    with ModelServer() as proxy:
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            monkeypatch.delenv(name.upper(), raising=False)
            monkeypatch.setenv(name, "" if name == "no_proxy" else proxy.url)
        yield proxy


async def test_a_loopback_server_is_reached_without_the_proxy(rig, proxy):
    await rig.ask()
    assert proxy.paths == []


async def test_any_other_server_is_reached_through_the_proxy(rig, proxy, monkeypatch):
    monkeypatch.setattr("studio.models.transport.is_loopback", lambda _: False)
    await rig.failure()
    assert proxy.paths[-1].startswith(rig.server.url)
    assert rig.server.paths == []


@only("chat")
async def test_a_socks_proxy_is_explained_and_not_bypassed(rig, proxy, monkeypatch):
    monkeypatch.setattr("studio.models.transport.is_loopback", lambda _: False)
    monkeypatch.setenv("http_proxy", proxy.url.replace("http", "socks5"))
    assert "SOCKS" in (await rig.failure()).message
    assert rig.server.paths == []


@pytest.mark.parametrize("setting", ["OLLAMA_HOST", "all_proxy"])
def test_ollama_works_under_settings_that_break_the_import_of_its_client(server, dead_url, setting):
    code = """
import asyncio, sys
from studio.models.connect import list_models
for _ in range(2):
    print(len(asyncio.run(list_models("ollama", sys.argv[1], None))))
"""
    value = "localhost:port" if setting == "OLLAMA_HOST" else dead_url.replace("http", "socks")
    assert run_python(code, server.url, **{setting: value}).split() == ["2", "2"]


def test_on_the_qt_loop_clients_are_imported_and_connected_on_other_threads(server):
    code = """
import asyncio, sys, threading, qasync
from PySide6.QtCore import QCoreApplication
from studio.base.records.conversation import ModelChoice, UserSaid
from studio.models.interface import Request

def watch(event, details):
    is_slow = event == "socket.connect" or event == "import" and details[0].split(".")[0] in (
        "anthropic", "openai", "ollama", "httpx", "httpx2", "pydantic", "keyring")
    if is_slow:
        seen.add(threading.current_thread() is threading.main_thread())

async def main():
    from studio.models import connect, keys, services
    for provider in ("anthropic", "openai", "ollama"):
        model = connect.open_model(ModelChoice(provider, sys.argv[1], "m"), None)
        await model.complete(Request("", [UserSaid("Hi")], []), lambda step: print(step.text))

seen, app = set(), QCoreApplication([])
sys.addaudithook(watch)
with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
    runner.run(main())
print(seen)
"""
    assert run_python(code, server.url).split() == ["Done."] * 3 + ["{False}"]


def test_looking_for_local_servers_imports_no_client_when_nothing_listens(dead_url):
    code = """
import asyncio, sys
from studio.models.services import Service, find_local
services = [Service(p, p, p, sys.argv[1], False) for p in ("openai", "ollama")]
print(asyncio.run(find_local(services)), {"openai", "ollama", "httpx"} & set(sys.modules))
"""
    assert run_python(code, dead_url) == "[] set()"


def test_a_missing_certificate_file_is_explained(dead_url, tmp_path):
    code = """
import asyncio, sys
from studio.models.connect import list_models
from studio.models.errors import ModelError
try:
    asyncio.run(list_models("ollama", sys.argv[1], None))
except ModelError as error:
    print(error)
"""
    url = dead_url.replace("http", "https")
    assert "certificates" in run_python(code, url, SSL_CERT_FILE=str(tmp_path / "gone"))
