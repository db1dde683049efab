"""Every way in which the studio starts a process outside the sandbox."""
