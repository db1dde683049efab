"""Compares each request to a model with the one before it, as a provider's cache does."""

import json

from tests.support.servers.model_rules import without_cache_marks


def pieces_of(request):
    """List what a request makes the model read, in order: tools, instructions, messages."""
    system = request.get("system") or request.get("instructions")
    messages = request.get("messages") or request["input"]
    return [json.dumps(without_cache_marks(each)) for each in (request["tools"], system, *messages)]


def edits_in(requests):
    """List the positions of the requests that do not start with all of the one before."""
    sent = list(map(pieces_of, requests))
    return [n for n in range(1, len(sent)) if sent[n][: len(sent[n - 1])] != sent[n - 1]]


def repeated_share(requests, weigh):
    """Return the share of all input that lies in whole pieces which start the request before."""
    before, repeated, total = [], 0, 0
    for request in requests:
        pieces, is_prefix = pieces_of(request), True
        for place, piece in enumerate(pieces):
            is_prefix &= before[place : place + 1] == [piece]
            total += (weight := weigh(piece))
            repeated += weight * is_prefix
        before = pieces
    return repeated / total
