"""Times rivals in turn, so that a busy moment falls on all of them alike."""

import inspect
import os
import platform
import random
import statistics
import time


def timed(work):
    async def seconds():
        began = time.perf_counter()
        result = work()
        if inspect.isawaitable(result):
            await result
        return time.perf_counter() - began

    return seconds


async def medians(rounds, **rivals):
    """Return each rival's median. A rival times itself, in seconds; the first round warms up.

    The order is shuffled, as a rival is slowed by what the one before it left to finish.
    """
    samples = {name: [] for name in rivals}
    chance = random.Random(0)
    for _ in range(rounds + 1):
        for name in chance.sample(list(rivals), len(rivals)):
            samples[name].append(await rivals[name]())
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


class Table:
    def __init__(self):
        self.all_met = True
        print(
            f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
        )
        print("| Work | Ours | Beside | Ratio | Aim |\n| --- | --- | --- | --- | --- |")

    def row(self, work, ours, name, theirs, *, at_most=None, at_least=None, unit="ms"):
        ratio = ours / theirs
        met = ratio <= at_most if at_most else ratio >= at_least
        self.all_met &= met
        aim = f"at most {at_most}×" if at_most else f"at least {at_least}×"
        shown = [
            f"{x * 1000:.1f} ms" if unit == "ms" else f"{x:.2f} {unit}" for x in (ours, theirs)
        ]
        verdict = "" if met else ", MISSED"
        print(f"| {work} | {shown[0]} | {name} {shown[1]} | {ratio:.2f}× | {aim}{verdict} |")
