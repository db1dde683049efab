import pytest

from studio.base.config.settings import Settings, load_settings, save_settings, settings_path
from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice
from tests.support.machine import put

LOCAL = ModelChoice("ollama", "http://127.0.0.1:1", "modèle", "high", 8192)
OTHER = ModelChoice("openai", "http://127.0.0.1:2/v1", "m")


def test_the_last_model_of_each_server_is_kept_latest_first():
    newer = ModelChoice("ollama", LOCAL.base_url, "newer")
    save_settings(load_settings().with_model(LOCAL).with_model(OTHER).with_model(newer))
    assert load_settings().models == (newer, OTHER)
    assert settings_path().read_text().startswith("version = 1")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_file_reads_the_same_however_an_editor_saved_it(encoding, line_end):
    save_settings(Settings(models=(LOCAL,)))
    put(settings_path(), settings_path().read_text().replace("\n", line_end).encode(encoding))
    assert load_settings() == Settings(models=(LOCAL,))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("version = 1\nmodels = [oops", "line 2"),
        ("modles = []", "modles.*line 1"),
        ('[[models]]\nprovider = "opneai"\nbase_url = ""\nmodel = ""', "opneai.*line 2"),
        ('version = 1\nauto_reload = "perhaps"', "line 2"),
        ('[[models]]\nprovider="ollama"\nbase_url=""\nmodel=""\n[[models]]\nmodel=""', "line 5"),
        ("version = 1\nVersion = 1", "twice"),
        (b"version = 1\n# caf\xe9", "UTF-8.*line 2"),
        ("version = 99\nfuture = true", "newer"),
    ],
)
def test_a_mistake_is_named(text, named):
    put(settings_path(), text)
    with pytest.raises(StudioError, match=named):
        load_settings()


def test_letter_case_and_pasted_spaces_do_not_matter():
    lines = ["[[Models]]", 'provider =\xa0"OLLAMA "', f'base_url = "{LOCAL.base_url}"']
    lines += ['model = "modèle"', 'Effort = "High"', 'context_tokens = "8192"']
    put(settings_path(), "\n".join(lines))
    assert load_settings().models == (LOCAL,)
