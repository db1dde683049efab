"""An agent whose driver is the test. Its process is real, and runs the commands that it is sent."""

import base64
import contextlib
import json
import urllib.parse
from types import SimpleNamespace

from studio.engines.external import agent_model
from studio.engines.external import run as run_module
from studio.engines.external.catalogue import named_agents_path
from studio.engines.external.interface import AgentStep
from tests.support.agents import use_agent
from tests.support.machine import put

_PROGRAM = r"""
while IFS= read -r line; do
  said=$(sh -c "$(printf %s "$line" | tr -d '"' | base64 -d)" 2>&1 </dev/null)
  printf '{"status": %d, "said": "%s"}\n' $? "$(printf %s "$said" | base64 -w0)"
done
"""


class Puppet:
    def __init__(self, bench, monkeypatch):
        self.bench, self.driver, self.config = bench, SimpleNamespace(UNASKED=""), []
        put(named_agents_path(), '[[agents]]\nname = "Puppet"\ncommand = "sh"\n')
        for module in (run_module, agent_model):
            monkeypatch.setattr(module, "driver_for", lambda _: self.driver)
        use_agent(bench, "acp:puppet")

    def start(self, play, text="a game"):
        async def run(host):
            self.config.append(host.config)
            await play(host)

        self.driver.run = run
        return self.bench.start(text=text)

    async def turn(self, play, text="a game"):
        ending = await self.start(play, text)
        assert ending.status == "completed", ending
        return ending


@contextlib.asynccontextmanager
async def agent_tools(host):
    async with host.launch(["-c", _PROGRAM], {}) as wire:
        steps = iter(range(1000))

        async def shell(command):
            wire.send(base64.b64encode(command.encode()).decode())
            answer = await wire.receive()
            return answer["status"] == 0, base64.b64decode(answer["said"]).decode()

        async def step(command):
            asked = AgentStep(f"{id(wire)}-{next(steps)}", "run_command", {"command": command})
            if refusal := await host.permit(asked):
                return refusal
            ok, said = await shell(command)
            await host.step_ended(asked.id, ok, said)
            return said

        async def call_mcp(name, **arguments):
            params = {"name": name, "arguments": arguments}
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            url, token = host.config.tools
            assert urllib.parse.urlsplit(url).hostname == "127.0.0.1"
            headers = f"-H 'Authorization: Bearer {token}' -H 'Content-Type: application/json'"
            headers += " -H 'Accept: application/json, text/event-stream'"
            return (await shell(f"curl -s {headers} -d '{body}' {url}"))[1]

        yield SimpleNamespace(step=step, shell=shell, call_mcp=call_mcp)
