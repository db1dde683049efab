"""Temporary: the old path of `host.wsl_node`."""

from ..host.wsl_node import archive_platform, find_node, install_node

__all__ = ["archive_platform", "find_node", "install_node"]
