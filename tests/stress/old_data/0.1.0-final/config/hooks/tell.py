#!/usr/bin/env python3
"""Runs when a turn ends. This one says how long a slow turn took.

It is given: status, reply, session, turn, game, profile, state.
It may answer with: notice (shown in the chat), state (passed to later hooks).
"""

import json
import sys
import time

given = json.load(sys.stdin)
answer = {}

# The turn-start template puts "started" there.
minutes = (time.time() - given["state"].get("started", time.time())) / 60
if minutes >= 5:
    answer["notice"] = f"That turn took {minutes:.0f} minutes."

print(json.dumps(answer))  # Print nothing else here. Use sys.stderr for your own notes.
