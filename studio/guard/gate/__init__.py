"""The command gate: decides, from a command's text alone, whether it runs, asks or is refused.

Invariants:
- It does no I/O and runs nothing.
- What it cannot read is asked about, and what is too large to read is refused.
- Where dash and bash read a command differently, the stricter verdict wins.
- It is not the boundary. A script or an interpreter can do anything that the sandbox permits.
"""

from studio.guard.gate.verdict import GateVerdict, judge, why_not_outside

__all__ = ["GateVerdict", "judge", "why_not_outside"]
