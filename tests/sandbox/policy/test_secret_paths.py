"""Which secrets need hiding."""

import os

import pytest

from studio.sandbox.policy.paths import Disk
from studio.sandbox.policy.secret_paths import Secret, SecretMap
from tests.support.machine import put


@pytest.mark.parametrize(
    ("user", "can_open", "is_hidden"), [(1000, False, False), (1000, True, True), (0, False, True)]
)
def test_a_system_secret_is_hidden_unless_the_system_keeps_it_from_the_user(
    tmp_path, monkeypatch, user, can_open, is_hidden
):
    system, own = os.path.realpath("/etc/passwd"), str(put(tmp_path / "key", "canary"))
    access = os.access
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(
        os, "access", lambda path, way, **how: can_open if way else access(path, way, **how)
    )
    found = SecretMap([Secret(path, "keys", "user", False) for path in (system, own)], Disk())
    assert found.reasons.keys() == {system, own}
    assert found.to_hide().keys() == ({system, own} if is_hidden else {own})
