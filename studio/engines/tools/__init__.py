"""The built-in tools, one to a file, and the pipeline that every tool call goes through.

To add a tool, write NAME.py here with a subclass of `interface.Tool` as `TOOL`, and add NAME to
`TOOL_NAMES` in base/tool_names.py.
"""
