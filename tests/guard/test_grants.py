import base64
import json
import logging
import random
from urllib.parse import quote, quote_plus

import pytest

from studio.base.errors import StudioError
from studio.engines.tools.result_text import cut
from studio.guard.grants import Grant, Secrets
from studio.guard.masking import Masker
from studio.guard.profiles import Profile
from studio.sandbox import Overlay, ProcessSandbox
from studio.sandbox.output import CappedOutput
from tests.models.rig import KEY
from tests.models.test_keys import is_in_a_file, run

CANARY = 'cänary/7f3a 9c41+"d2"&<e>?~(x)\\'
MARK = "[secret A]"
PRELUDE = """
from studio.guard.grants import Grant, Secrets
from studio.guard.profiles import Profile
secrets = Secrets()

def given(name):
    found = do(secrets.values_for(Profile(name=name, grants=(Grant("A"),))))
    return found if isinstance(found, str) else found["A"]
"""


def granting(*grants):
    return Profile(name="mine", grants=grants)


async def refusal(step, code):
    with pytest.raises(StudioError) as caught:
        await step
    assert caught.value.code == code
    assert CANARY not in str(caught.value)
    return str(caught.value)


def test_a_secret_outlives_the_process_for_its_own_profile_only_until_forgotten(tmp_path):
    code = "print(do(secrets.put('Mine', 'A', f' {KEY} ')))"
    assert run(tmp_path, PRELUDE + code, keyring=True) == ["None"]
    assert not is_in_a_file(tmp_path)
    code = """
print(given("mine"), given("other"), do(secrets.has("mine", Grant("A"))))
do(secrets.forget("mine", "A"))
print(do(secrets.forget("mine", "A")), given("mine"))
do(secrets.put("mine", "A", KEY))
secretstorage.get_default_collection(bus).lock()
print(given("mine"))
"""
    said = run(tmp_path, PRELUDE + code, keyring=True)
    assert said == [KEY, "secret_missing", "True", "None", "secret_missing", "keyring_locked"]


def test_a_saved_model_key_cannot_be_granted(tmp_path):
    code = """
from studio.base.records.conversation import ModelChoice
from studio.base.config.settings import Settings, save_settings
save_settings(Settings().with_model(ModelChoice(*HERE, "model")))
do(store.put(*HERE, KEY))
print(do(secrets.put("mine", "A", KEY)), do(secrets.put("mine", "A", "another-value")))
print(given("mine"), do(store.get(*HERE)))
"""
    said = run(tmp_path, PRELUDE + code, keyring=True)
    assert said == ["bad_secret", "None", "another-value", KEY]


async def test_without_a_keyring_a_secret_can_only_be_kept_until_quit():
    secrets, profile = Secrets(), granting(Grant("A"))
    await refusal(secrets.put("mine", "A", CANARY), "no_keyring")
    assert "A from the keyring" in await refusal(secrets.values_for(profile), "secret_missing")
    secrets.keep_until_quit("mine", "A", CANARY)
    assert await secrets.values_for(profile) == {"A": CANARY}
    assert not await secrets.has("other", Grant("A"))
    assert not await Secrets().has("mine", Grant("A"))


async def test_a_value_that_is_too_long_for_the_keyring_of_windows_says_so(monkeypatch):
    monkeypatch.setattr("studio.guard.grants._MAX_STORED_BYTES", 2560)
    assert "1,280" in await refusal(Secrets().put("mine", "A", "a" * 1281), "bad_secret")
    await refusal(Secrets().put("mine", "A", "a" * 1280), "no_keyring")


async def test_a_variable_is_read_at_launch_and_only_its_name_is_logged(monkeypatch, caplog):
    monkeypatch.setenv("MINE", CANARY)
    monkeypatch.setenv("BLANK", " ")
    secrets = Secrets()
    monkeypatch.setenv("MINE", "changed-since")
    monkeypatch.setenv("LATE", CANARY)
    with caplog.at_level(logging.DEBUG):
        assert await secrets.values_for(granting(Grant("SCORES", "MINE"))) == {"SCORES": CANARY}
    assert "SCORES" in caplog.text
    assert CANARY not in caplog.text
    for name in ("LATE", "BLANK"):
        said = await refusal(secrets.values_for(granting(Grant("A", name))), "secret_missing")
        assert f"A from the variable {name}" in said


@pytest.mark.parametrize(
    "name", ["STUDIO_API_KEY", "ANTHROPIC_API_KEY", "SSH_AUTH_SOCK", "LD_PRELOAD", "https_proxy"]
)
async def test_some_variables_can_be_neither_the_source_nor_the_name(name, monkeypatch):
    monkeypatch.setenv(name, CANARY)
    monkeypatch.setenv("MINE", "another-value")
    for grant in (Grant("A", name), Grant(name, "MINE")):
        assert name in await refusal(Secrets().values_for(granting(grant)), "bad_secret")


async def test_a_model_key_cannot_be_granted_under_another_name(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", CANARY)
    monkeypatch.setenv("MINE", CANARY)
    await refusal(Secrets().values_for(granting(Grant("A", "MINE"))), "bad_secret")


@pytest.mark.parametrize(
    "value", ["", " 1234567 ", "a" * 16385, "12345678\0", "12345678\udcff"], ids=len
)
async def test_a_value_that_cannot_be_masked_is_refused(value):
    await refusal(Secrets().put("mine", "A", value), "bad_secret")
    with pytest.raises(StudioError, match="The secret A"):
        Masker({"A": value})


@pytest.mark.parametrize(
    "spelt",
    [
        CANARY,
        quote(CANARY),
        quote(CANARY, safe="").lower(),
        quote_plus(CANARY),
        json.dumps(CANARY)[1:-1],
        json.dumps(CANARY, ensure_ascii=False)[1:-1].replace("/", "\\/"),
        CANARY.encode().hex(" ").upper(),
        base64.urlsafe_b64encode(CANARY.encode()).decode(),
    ],
)
def test_a_value_is_masked_in_each_encoding_and_the_rest_is_kept(spelt):
    assert Masker({"A": CANARY})(f"one\n {spelt} two{spelt}") == f"one\n {MARK} two{MARK}"
    assert Masker({"A": "another-value"})(spelt) == Masker({})(spelt) == spelt


@pytest.mark.parametrize("before", range(3))
@pytest.mark.parametrize("after", range(3))
def test_base64_is_masked_at_any_alignment(before, after):
    text = base64.b64encode(b"u" * before + CANARY.encode() + b"v" * after).decode()
    head, mark, tail = Masker({"A": CANARY})(text).partition(MARK)
    assert mark
    assert len(head) <= before + 1
    assert len(tail.rstrip("=")) <= 2 * after + 1


async def test_what_real_programs_print_of_a_grant_is_masked(tmp_path):
    values = {"A": CANARY * 3}
    script = """
        printenv A; printenv A | base64; printf %s "$A" | od -An -v -tx1
        node -p 'const a = process.env.A, query = new URLSearchParams({a})
            ;[JSON.stringify(a), encodeURIComponent(a), encodeURI(a), query].join(" ")'
    """
    async with await ProcessSandbox.create(writable_roots=[tmp_path]) as sandbox:
        result = await sandbox.run(script, overlay=Overlay(grants=values))
    assert Masker(values)(result.stdout).split("\n") == [
        *(MARK, MARK, f" {MARK}"),
        *(f'"{MARK}" {MARK} {MARK} a={MARK}', ""),
    ]


def test_each_line_of_a_value_is_masked():
    mask = Masker({"A": "{\n  first-long-line\r\n  second-long-line\n}"})
    assert mask("{ 2: second-long-line, first-long-line }") == f"{{ 2: {MARK}, {MARK} }}"


def test_values_that_overlap_leave_nothing_of_either():
    mask = Masker({"A": "12345678abcd", "B": "abcdWXYZ9876", "C": "345678ab", "D": "secret A]"})
    assert mask("<12345678abcdWXYZ9876> 345678ab") == f"<{MARK}[secret B]> [secret C]"


def test_exactly_the_places_of_a_value_are_masked_however_it_repeats():
    chance = random.Random(7)
    for _ in range(500):
        value = ("".join(chance.choices("xy", k=chance.randint(1, 7))) * 12)[
            : chance.randint(8, 12)
        ]
        text = "".join(
            value[chance.randint(0, 6) :] + chance.choice(["", "", "z"]) for _ in range(9)
        )
        starts = [at for at in range(len(text)) if text.startswith(value, at)]
        covered = {at + step for at in starts for step in range(len(value))}
        rest = "".join(each for at, each in enumerate(text) if at not in covered)
        assert Masker({"A": value})(text).replace(MARK, "") == rest


def test_a_long_run_of_a_value_is_one_mask():
    assert Masker({"A": "z" * 16_000})("z" * 300_000) == MARK


@pytest.mark.parametrize("spelt", [CANARY, base64.b64encode(CANARY.encode()).decode()])
def test_the_pieces_on_both_sides_of_a_cut_are_masked(spelt):
    mask, text = Masker({"A": CANARY}), f"< {spelt}{'.' * 500}{spelt} >"
    for kept in range(8, len(spelt)):
        capped = CappedOutput(2 * kept)
        capped.add(text.encode())
        for shown in (capped.text(), cut(text, 2 * kept + 60)):
            head, _, tail = mask(shown).split("\n")
            assert (head, tail) == (f"< {MARK}", f"{MARK} >")
    assert mask(f"+{spelt[:12]}\n…").startswith(f"+{MARK}")
    assert mask(spelt[:12]) == spelt[:12]
