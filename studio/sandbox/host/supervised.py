"""A sandbox that puts every run through a Supervisor."""

from typing import Any, NoReturn

from ..policy.rules import Command
from ..process_sandbox import ProcessSandbox
from ..supervisor import FindRefusedFiles, Supervisor

__all__ = ["Command", "FindRefusedFiles", "SupervisedSandbox", "Supervisor"]


class SupervisedSandbox(ProcessSandbox):
    def __init__(self, fresh: ProcessSandbox, supervisor: Supervisor) -> None:
        """Take over a sandbox straight from `ProcessSandbox.create`. Do not use `fresh` again."""
        super().__init__(fresh._enforcer, fresh._paths, fresh._limits, supervisor)
        supervisor.on_open(self._enforcer.gate)

    @classmethod
    async def create(cls, **rules: Any) -> NoReturn:
        raise TypeError(f"A {cls.__name__} cannot be made without its supervisor.")
