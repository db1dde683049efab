import pytest

from studio.sandbox.host.console_text import decode_wsl_output


@pytest.mark.parametrize("own", ["", "Fehler: Ü\r\n", "错误\r\n"])
@pytest.mark.parametrize("linux", ["", "sh: ü\n"])
def test_wsls_own_words_and_a_linux_programs_are_both_read(own, linux):
    assert (
        decode_wsl_output(own.encode("utf-16-le") + linux.encode()) == own.replace("\r", "") + linux
    )
