import contextlib
import logging
import os
import subprocess
import sys
import warnings
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from fofe.cli import encode
from fofe.cli.diagnostics import format_flag
from fofe.cli.main import main
from fofe.cli.tag import command as tag_command
from fofe.errors import CorpusWarning, FofeError, Parameter

logger = logging.getLogger("fofe")

FOFE_COMMAND = [sys.executable, "-c", "from fofe.cli.main import run; run()"]
ESCAPE_SEQUENCE = "\x1b]0;title\x07"


def iter_commands(command=main, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from iter_commands(command.get_command(context, name), (*path, name))


COMMANDS = {" ".join(path): command for path, command in iter_commands()}


def run_cli(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize("path", COMMANDS)
def test_every_help_has_an_example(path):
    result = run_cli(*path.split(), "--help")
    assert result.exit_code == 0
    assert f"fofe {path}" in result.output.partition("Example")[2]


def test_the_main_help_has_the_summary_of_each_command():
    listing = run_cli("--help").output.partition("Commands:\n")[2]
    summaries = dict(line.split(maxsplit=1) for line in listing.splitlines())
    assert len(summaries) > 10
    assert summaries == {name: COMMANDS[name].get_short_help_str(80) for name in summaries}


def test_the_help_of_no_command_imports_numpy_or_numba():
    script = (
        "import sys; from fofe.cli.main import COMMANDS, main; "
        "[main([name, '--help'], standalone_mode=False) for name in COMMANDS]; "
        "print(sorted({'numpy', 'numba'} & set(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert "fofe explain" in output
    assert output.splitlines()[-1] == "[]"


def test_every_single_valued_option_is_rejected_if_repeated():
    repeated_arguments = [
        [*path.split(), option.opts[0], "1", option.opts[-1], "2"]
        for path, command in COMMANDS.items()
        for option in command.params
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag)
    ]
    assert ["vectors", "info", "--word", "1", "--word", "2"] in repeated_arguments
    for arguments in [*repeated_arguments, ["tag", "--nested", "--flat"]]:
        result = run_cli(*arguments)
        assert result.exit_code == 2 and "passed 2 times" in result.stderr, arguments


def test_a_type_cannot_be_mapped_twice():
    assert "both 'B' and 'C'" in run_cli("inspect", "x", "--map", "A=B", "--map", "A=C").stderr


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (Parameter("encoding"), "--encoding"),
        (Parameter("output", "my file"), "--output 'my file'"),
        (Parameter("skip_bad_rows", True), "--skip-bad-rows"),
        (Parameter("nested", False), "--flat"),
        (Parameter("tag_columns", [2, -1]), "--tag-column 2 --tag-column -1"),
        (Parameter("labels", ("PER", "LOC")), "--labels PER,LOC"),
        (Parameter("type_map", {"*": "MISC"}), "--map '*=MISC'"),
        (Parameter("batch_size", 3), "batch_size=3"),
    ],
)
def test_a_parameter_is_formatted_as_the_user_types_it(parameter, expected):
    assert format_flag(tag_command, parameter) == expected


def test_messages_name_flags_and_contain_no_control_characters(monkeypatch):
    def report(**_):
        logger.info(f"Reading {ESCAPE_SEQUENCE}.")
        for _ in range(2):
            warnings.warn(CorpusWarning(t"check {Parameter('alpha')}."), stacklevel=1)
        raise FofeError("invalid.", location=ESCAPE_SEQUENCE, hint=t"Try {Parameter('alpha', 0)}.")

    monkeypatch.setattr(encode.command, "callback", report)
    result = run_cli("encode", "ab")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines() == [
        r"Reading \x1b]0;title\x07.",
        *["Warning: check --alpha."] * 2,
        r"Error: \x1b]0;title\x07: invalid. Try --alpha 0.",
    ]
    assert r"(\x1b]0;title\x07)" in run_cli("encode", "ab", ESCAPE_SEQUENCE).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["data", "list"], ["tag", "--text", "Oslo"]])
def test_a_full_disk_is_a_one_line_error(arguments):
    with Path("/dev/full").open("wb") as full:
        process = subprocess.run([*FOFE_COMMAND, *arguments], stdout=full, stderr=subprocess.PIPE)
    [line] = [line for line in process.stderr.splitlines() if not line.startswith(b"Compiling")]
    assert process.returncode == 1 and b"No space left" in line


def test_results_are_utf_8_in_any_locale():
    environment = os.environ | {"PYTHONIOENCODING": "latin-1", "LC_ALL": "C"}
    output = subprocess.check_output([*FOFE_COMMAND, "encode", "岑 Å"], env=environment)
    assert "岑".encode() in output and "Å".encode() in output


def test_disabled_jit_is_a_one_line_error():
    process = subprocess.run(
        [*FOFE_COMMAND, "tag", "--text", "Oslo"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
    )
    [line] = process.stderr.splitlines()
    assert process.returncode == 1 and b"NUMBA_DISABLE_JIT" in line


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], b"[London \x1b[1mLOC"), (["--to", "conll", "-o", "/dev/stdout"], b"B-LOC")],
)
def test_a_terminal_gets_colours_but_no_control_character_of_the_text(
    monkeypatch, options, expected
):
    pty = pytest.importorskip("pty")
    monkeypatch.delenv("NO_COLOR", raising=False)
    controller, terminal = pty.openpty()
    arguments = ["tag", "--text", "We flew to London. \x1b[2J\x07", *options]
    subprocess.run([*FOFE_COMMAND, *arguments], stdout=terminal, check=True)
    os.close(terminal)
    output = b""
    with contextlib.suppress(OSError), os.fdopen(controller, "rb", buffering=0) as stream:
        while data := stream.read(4096):
            output += data
    assert expected in output and b"\x1b[2J" not in output and b"\x07" not in output
