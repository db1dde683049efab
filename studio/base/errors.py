"""The one shape of an expected failure."""


class StudioError(Exception):
    """Something a creator can understand and act on: what happened, and what to do next.

    Both texts are whole sentences, are shown as plain text, and never hold a secret.
    """

    def __init__(self, message: str, next_step: str = "", *, code: str = "error") -> None:
        super().__init__(f"{message} {next_step}".strip())
        self.message = message
        self.next_step = next_step
        self.code = code
