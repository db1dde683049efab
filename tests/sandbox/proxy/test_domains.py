"""Seeded properties of paths, policies and domains."""

import contextlib
import os
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.sandbox import Refused
from studio.sandbox.launch import Launch
from studio.sandbox.linux.plan import plan
from studio.sandbox.policy.file_policy import Access, FilePolicy
from studio.sandbox.policy.paths import Disk, inside, parent, upwards
from studio.sandbox.proxy.domains import Pattern, Target, clean_host
from studio.sandbox.proxy.upstream import company_proxy

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)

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


@SEEDED
@given(st.lists(st.tuples(paths, st.none() | spellings), max_size=6), spellings)
def test_a_path_resolves_to_what_the_kernel_opens(entries, spelling):
    with tempfile.TemporaryDirectory() as folder:
        root = os.path.realpath(folder)
        for path, link in entries:
            with contextlib.suppress(OSError):
                if os.path.realpath(root + path).startswith(root):
                    os.makedirs(parent(root + path), exist_ok=True)
                    os.symlink(link.lstrip("/"), root + path) if link else os.mkdir(root + path)
        found = Disk().resolve(f"{root}/{spelling}")
        if os.path.exists(f"{root}/{spelling}"):
            assert (found.real, found.kind) == (os.path.realpath(f"{root}/{spelling}"), "dir")
        assert all(os.readlink(link) == text for link, text in found.links)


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


labels = st.sampled_from(["a", "z", "ab", "ba", "a-b", "a0b", "a--b", "x-9-y", "example"])
hosts = st.lists(labels, min_size=1, max_size=3).map(".".join)


@SEEDED
@given(hosts, labels, st.integers(1, 65534))
def test_a_pattern_matches_what_it_names_and_no_lookalike(host, label, port):
    exact, below = Pattern.parse(f" {host.upper()}.:{port}"), Pattern.parse(f"*.{host}")
    assert exact.matches(Target(host, port))
    assert below.matches(Target(f"{label}.{host}", port))
    assert not exact.matches(Target(host, port + 1))
    assert not exact.matches(Target(f"{label}.{host}", port))
    assert not below.matches(Target(host, port))
    assert not below.matches(Target(f"x.{label}{host}", port))
    assert not below.matches(Target(f"x.{host}.{label}9", port))


@SEEDED
@given(st.text(max_size=12) | st.text("ab.*:[]01x%ßＡ。", max_size=12) | st.ip_addresses().map(str))
def test_any_text_is_refused_or_has_one_plain_spelling(text):
    try:
        host = Pattern.parse(text).host
    except Refused:
        return
    assert host.isascii()
    assert clean_host(host) == host == host.lower()


@pytest.mark.parametrize(
    ("text", "host", "port"),
    [
        ("Bücher.test", "xn--bcher-kva.test", None),
        ("faß.test", "xn--fa-hia.test", None),
        ("ａ。test:80", "a.test", 80),
        ("[0:0::1]:443", "::1", 443),
        ("::ffff:127.0.0.1", "127.0.0.1", None),
    ],
)
def test_names_and_addresses_are_brought_to_one_spelling(text, host, port):
    assert Pattern.parse(text) == (host, port, False)


@pytest.mark.parametrize(
    "text",
    ["", "*", "*.", "a.*.b", "a..b", "a b", "a:0", "a:99999", "a:", "*.1.2.3.4", "1.2.3", "a\n.b"],
)
def test_a_bad_pattern_is_refused(text):
    with pytest.raises(Refused, match="not a domain pattern"):
        Pattern.parse(text)


@pytest.mark.parametrize(
    ("no_proxy", "direct"),
    [
        ("*", True),
        ("b.test", True),
        (".B.test", True),
        ("x, a.b.test:80", True),
        ("a.b.test:81", False),
        ("ab.test", False),
        ("", False),
    ],
)
def test_no_proxy_names_hosts_as_other_tools_read_it(no_proxy, direct):
    environ = {"HTTP_PROXY": "company.test:1", "NO_PROXY": no_proxy}
    assert (company_proxy(environ, Target("a.b.test", 80), tunnel=False) is None) == direct
