from hypothesis import given

from studio.sandbox.policy.file_policy import Access
from studio.sandbox.policy.paths import inside
from tests.sandbox.strategies import SEEDED, paths, policies


@SEEDED
@given(policies, paths, paths)
def test_no_opening_lifts_a_deny(policy, opened, path):
    policy.writable.add(opened)
    access = policy.access(path)
    if any(inside(path, deny) for deny in (*policy.deny_read, *policy.secrets)):
        assert access is Access.NONE
    elif any(inside(path, deny) for deny in policy.deny_write):
        assert access <= Access.READ
    else:
        assert (access is Access.WRITE) == any(inside(path, root) for root in policy.writable)
