"""Decodes, draws and changes untrusted pictures in a process of their own.

To add a job, write a subclass of `worker.Job` here, and a module in `qt/` whose `run` does it.
`inspection.py` and `qt/inspection.py` are an example.
"""
