"""Temporary: the old path of `host.describe_plan`."""

from ..host.describe_plan import RUNNING, describe

__all__ = ["RUNNING", "describe"]
