"""Random paths and policies, the same at every run."""

from hypothesis import settings
from hypothesis import strategies as st

from studio.sandbox.policy.file_policy import FilePolicy

SEEDED = settings(derandomize=True, max_examples=150)
names = st.sampled_from(["a", "ab", "b c"])
spellings = st.lists(names | st.sampled_from([".", "..", ""]), min_size=1, max_size=4).map("/".join)
paths = st.lists(names, min_size=1, max_size=4).map(lambda parts: "/" + "/".join(parts))
path_sets = st.sets(paths, max_size=3)
denies = path_sets.map(lambda chosen: dict.fromkeys(chosen, "a reason"))
policies = st.builds(
    FilePolicy,
    **dict.fromkeys(("system", "hidden", "readable", "writable"), path_sets),
    **dict.fromkeys(("secrets", "deny_read", "deny_write"), denies),
)
