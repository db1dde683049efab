import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.sandbox import Refused
from studio.sandbox.proxy.domains import Pattern, Target, clean_host
from tests.sandbox.strategies import SEEDED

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
