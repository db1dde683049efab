"""What version 0.1.0 made public still holds. Never edit the record to make this pass."""

import json

import pytest

from tests.end_to_end.public_surface import RECORD, breaks, read_surface

RECORDED = json.loads(RECORD.read_text("utf-8"))


def test_nothing_public_is_removed_respelt_or_narrowed(home):
    assert breaks(RECORDED, read_surface(home)) == []


def test_removing_or_respelling_any_name_is_a_break():
    for path in RECORDED:
        respelt = {each + "s" * (each == path): facts for each, facts in RECORDED.items()}
        assert f"{path} is gone" in breaks({path: RECORDED[path]}, respelt)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("studio > make > --provider", {"choices": ["openai", "anthropic"]}),
        ("studio > make > --model", {"choices": ["m"]}),
        ("studio > make > --model", {"required": True}),
        ("studio > make > --json", {"values": 1}),
        ("studio > exec > --timeout", {"types": ["int"]}),
        ("studio > improve > --rounds", {"default": "4"}),
        ("studio > new > argument 2", {"required": True}),
        ("rpc > turns/start > mood", {"required": True}),
        ("rpc > turns/start > input", {"maxLength": 10}),
        ("rpc > turns/start > input", {"pattern": "^a"}),
        ("rpc > turns/improve > rounds", {"minimum": 2}),
        ("rpc > turns/improve > tokens", {"types": ["integer"]}),
        ("rpc notifications", {"choices": ["turn/event"]}),
        ("tool > read_file > encoding", {"required": True}),
        ("event > turn_finished > status", {"choices": ["completed", "cancelled"]}),
        ("error codes", {"choices": ["busy"]}),
        ("studio.sandbox > Violation > target", {"position": 2}),
        ("studio.sandbox > ProcessSandbox > close()", {"async": False}),
    ],
)
def test_a_narrowing_is_a_break(path, change):
    [found] = breaks(RECORDED, RECORDED | {path: RECORDED.get(path, {}) | change})
    assert found.startswith(path)


def test_additions_and_widenings_are_no_break():
    additions = {
        "studio > make > --quiet": {"values": 0},
        "studio > publish": {},
        "studio > publish > argument 1": {"required": True},
        "studio > make > --provider": {
            "values": 1,
            "choices": ["openai", "anthropic", "ollama", "another"],
        },
        "rpc > turns/start > mood": {"types": ["string"], "default": ""},
        "rpc > turns/start > input": {"types": ["null", "string"], "default": None},
        "rpc > turns/improve > rounds": {"types": ["integer"], "default": 3, "maximum": 10**6},
    }
    assert breaks(RECORDED, RECORDED | additions) == []
