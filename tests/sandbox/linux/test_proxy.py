"""Temporary: the old path of the proxy's tests."""

from tests.sandbox.proxy import test_server


def __getattr__(name):
    return getattr(test_server, name)
