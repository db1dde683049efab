"""The pipeline that every tool call goes through, and what the built-in tools share.

To add a tool, write definitions/NAME.py with a subclass of `interface.Tool` as `TOOL`, and add NAME
to `TOOL_NAMES` in base/tool_names.py.
"""
