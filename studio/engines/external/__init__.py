"""Other makers' coding agents as engines. Each runs whole inside the sandbox, for one turn."""
