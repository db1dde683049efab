"""The MCP servers page, by clicks. These tests have no keyring."""

from studio.engines.mcp.config import McpServerConfig, load_servers, servers_path
from studio.engines.mcp.process import home_of
from studio.guard.grants import Grant
from studio.ui.settings.mcp_page import McpPage
from tests.support.machine import CANARY, put
from tests.support.servers.mcp import SCRIPT
from tests.support.settings_pages import open_page


async def test_a_server_is_added_tested_edited_and_removed(qapp):
    async with open_page(McpPage) as creator:
        await creator.click("Add a server")
        await creator.type("Name", "my box")
        await creator.type("Command", "node")
        await creator.type("Arguments", SCRIPT)
        await creator.click("Save")
        await creator.sees("letters, digits and hyphens")
        await creator.fill("Name", "Box")
        await creator.click("Add a secret")
        await creator.type("Secret", CANARY)
        await creator.click("Save")
        await creator.sees("both a name and a value")
        await creator.type("Secret’s name", "TOKEN")
        await creator.click("Save")
        await creator.sees("no keyring")
        assert load_servers() == ()
        await creator.click("Keep secrets until I quit")
        await creator.click("Test box")
        await creator.sees("works. Its tools: mcp__box__echo")
        assert CANARY not in servers_path().read_text() + creator.words()

        await creator.click("box is on")
        await creator.click("Edit box")
        await creator.fill("Command", "<b>nod")
        await creator.click("Save")
        await creator.click("Test box")
        await creator.sees("The MCP server “box”")
        assert load_servers() == (
            McpServerConfig("box", "<b>nod", (SCRIPT,), secrets=("TOKEN",), enabled=False),
        )
        assert await creator.studio.secrets.has("mcp/box", Grant("TOKEN"))

        saved = put(home_of("box") / "saved")
        await creator.click("Remove box")
        await creator.click("Remove it")
        await creator.sees("There are no MCP servers.")
        assert not await creator.studio.secrets.has("mcp/box", Grant("TOKEN"))
        assert not saved.exists()


async def test_saving_over_a_server_can_be_undone_and_asks_before_a_secret_goes(qapp):
    put(servers_path(), "servers = [{name = 'box', command = 'node', secrets = ['TOKEN']}]")
    before = load_servers()
    async with open_page(McpPage) as creator:
        creator.studio.secrets.keep_until_quit("mcp/box", "TOKEN", CANARY)
        await creator.click("Edit box")
        await creator.fill("Command", "deno")
        await creator.click("Save")
        await creator.sees("is saved")
        assert load_servers()[0].command == "deno"
        await creator.click("Undo")
        assert load_servers() == before

        await creator.click("Edit box")
        await creator.click("Remove the secret TOKEN")
        await creator.click("Save")
        await creator.sees("The stored value of TOKEN cannot be brought back.")
        assert await creator.studio.secrets.has("mcp/box", Grant("TOKEN"))
        await creator.click("Go on")
        await creator.sees("is saved")
        assert not await creator.studio.secrets.has("mcp/box", Grant("TOKEN"))


async def test_a_broken_file_is_explained_and_can_be_read_again(qapp):
    put(servers_path(), "servers = 5")
    async with open_page(McpPage) as creator:
        await creator.sees("at line 1")
        assert not creator.visible("Add a server")
        put(servers_path(), "servers = [{name = 'box', command = 'node'}]")
        await creator.click("Try again")
        await creator.click("box is on")
        assert load_servers() == (McpServerConfig("box", "node", enabled=False),)
