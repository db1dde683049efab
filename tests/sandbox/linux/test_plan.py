from hypothesis import given

from studio.sandbox.launch import Launch
from studio.sandbox.linux.plan import plan
from studio.sandbox.policy.file_policy import Access
from studio.sandbox.policy.paths import inside, parent, upwards
from tests.sandbox.strategies import SEEDED, paths, policies


@SEEDED
@given(policies, paths)
def test_the_planned_mounts_give_exactly_the_policys_access(policy, path):
    policy.kinds = {each: "dir" for rule in vars(policy).values() for each in rule}
    run = Launch(["true"], "/", {}, policy, {"/tmp": "/private"}, "", False, None, None)
    words = plan(run, seccomp=b"", bind_by_fd=False, fixed_anchors=set(), as_root=False).options
    mounts = {"/": Access.WRITE}
    for flag, first, second in zip(words, words[1:], words[2:], strict=False):
        if flag in ("--bind", "--ro-bind", "--tmpfs"):
            place = first if flag == "--tmpfs" else second
            assert not any(inside(each, place) for each in mounts), "a mount covers an earlier one"
            mounts[place] = Access.READ if flag == "--ro-bind" else Access.WRITE
        elif flag == "--remount-ro":
            mounts[first] = Access.NONE

    def seen(each):
        return next(mounts[step] for step in upwards(each) if step in mounts)

    assert seen(path) is policy.access(path)
    if seen(path) < seen(parent(path)) is Access.WRITE:
        assert all(above in mounts for above in upwards(path) if seen(above) is Access.WRITE)
