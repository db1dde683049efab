from studio.base.records.events import ToolResult
from studio.cli.turn_printer import TurnPrinter


def test_a_failed_step_is_told_by_its_last_line_even_if_it_has_none(capsys):
    narrate = TurnPrinter()
    for text in ("first\nlast", ""):
        narrate(ToolResult("call", "run_command", "error", text))
    assert capsys.readouterr().err == "  failed: last\n  failed\n"
