"""Finds each tool of `TOOL_NAMES` in the module of its name."""

import importlib

from studio.base.tool_names import TOOL_NAMES
from studio.engines.tools.interface import Tool

TOOLS: dict[str, type[Tool]] = {
    name: importlib.import_module(f"{__package__}.definitions.{name}").TOOL for name in TOOL_NAMES
}

AGENTS_OWN = tuple(name for name, tool in TOOLS.items() if tool.agents_have_own)
"""The tools for whose jobs every external agent has its own."""
