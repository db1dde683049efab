import os

import pytest

from studio.sandbox.protection import git_config
from tests.sandbox.linux.probes import on_host
from tests.support.machine import put


@pytest.mark.parametrize(
    "text",
    [
        "[core] pager = x",
        "[CORE]\nFsMonitor",
        "[core]\nbare = false\\\npager = x",
        "[core]\n\x0cpager = x",
        '[remote "o"]\nurl = ssh://-oProxyCommand=x',
        '[branch "b"]\nremote = ./evil',
        "[include]\npath = x",
    ],
)
def test_config_that_is_not_plainly_harmless_counts_as_dangerous(text):
    assert not all(each and each.is_harmless for each in git_config.parse(text))


def test_rewritten_config_means_the_same_to_git(tmp_path):
    settings = [git_config.GitSetting("branch", 'a"\\b', "merge", ' "x" \\ # y')]
    put(tmp_path / "config", git_config.render(settings))
    assert on_host(tmp_path, "git config -f config -l") == 'branch.a"\\b.merge= "x" \\ # y'
    assert git_config.read(os.fspath(tmp_path / "config")) == settings
