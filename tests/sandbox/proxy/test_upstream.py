import pytest

from studio.sandbox.proxy.domains import Target
from studio.sandbox.proxy.upstream import company_proxy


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
