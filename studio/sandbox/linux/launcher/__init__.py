"""A small process, one for each sandbox, that starts and supervises its runs.

It lives in the sandbox's network namespace, so runs inherit that and no helper is needed inside.
It has one thread, as `setns` requires and as bubblewrap's --die-with-parent follows a thread.
It ends every run when the studio goes away, and holds the limits even if the studio is busy.
It imports only the cheapest parts of the standard library, as its start is on the way to every
first run.
"""

MAX_FDS = 5  # In one message: as many as a run needs.
MAX_MESSAGE = 1 << 13  # Bytes. A longer command goes only in the file that comes with its run.

# A word; or bytes to pass in a file; or ("open", path) for a descriptor of that very path.
Argument = str | bytes | tuple[str, str]
