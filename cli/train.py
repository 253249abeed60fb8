"""`fofe train`"""

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from fofe.cli.options import corpus_options
from fofe.cli.standard_output import print_message
from fofe.errors import FofeError
from fofe.settings import PRESETS
from fofe.storage.files import protect_outputs

_NEGATIVE_FLAGS = {"nested": "flat", "characters": "words"}


def add_setting_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add a flag for every setting of either preset. An omitted flag has the value None."""
    specs = {name: spec for preset in PRESETS.values() for name, spec in preset.get_specs().items()}
    for name, spec in reversed(specs.items()):
        flag, value_type = name.replace("_", "-"), spec.value_type
        negative_flag = _NEGATIVE_FLAGS.get(name, f"no-{flag}")
        command = click.option(
            f"--{flag}/--{negative_flag}" if value_type is bool else f"--{flag}",
            type=click.Choice(spec.choices) if spec.choices else value_type,
            metavar="FEATURE" if value_type is tuple else None,
            multiple=value_type is tuple,
            default=None,
            help=f"{spec.help}  {_format_defaults(name)}",
        )(command)
    return command


def _format_defaults(name: str) -> str:
    """Return the setting's default, or each preset's if they differ."""
    defaults = {}
    for preset, config_class in PRESETS.items():
        if spec := config_class.get_specs().get(name):
            default = "none" if spec.default == () else str(spec.default)
            defaults[preset] = "from the data" if spec.inferred else default
    if len(defaults) == len(PRESETS) and len(set(defaults.values())) == 1:
        return f"[{defaults['stacked']}]"
    return f"[{', '.join(f'{preset}: {default}' for preset, default in defaults.items())}]"


@click.command("train")
@click.argument("corpus", nargs=-1)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option(
    "--dev",
    multiple=True,
    metavar="FILE",
    help="Data that selects the epoch and threshold; by default, part of CORPUS. Repeatable.",
)
@click.option(
    "--pretrain",
    multiple=True,
    metavar="PATH",
    help="Model-labelled data of any size, to learn from before CORPUS. Repeatable.",
)
@click.option("--preset", type=click.Choice(list(PRESETS)), help="The architecture.  [stacked]")
@click.option(
    "--vectors",
    multiple=True,
    default=["auto"],
    metavar="SOURCE",
    help="A file, a spaCy model's directory, hf:NAME, bundled, auto or none. Repeatable.  [auto]",
)
@click.option("--init", metavar="MODEL", help="Adapt this model; `bundled` is the English one.")
@click.option("--config", metavar="FILE", help="Settings in TOML, or `published` for the thesis's.")
@click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="Where to train. auto uses a GPU that passes a self-test.  [auto]",
)
@click.option("--resume", is_flag=True, help="Continue the same command's interrupted run.")
@click.option("--report", metavar="FILE.html", help="Keep a page of training curves up to date.")
@corpus_options
@add_setting_options
def command(corpus: tuple[str, ...], output: str, report: str | None, **options: Any) -> None:
    """Train a model on labelled text.

    CORPUS is a column file, JSON with spans, or any other corpus format. The
    options from --longest on are settings, which most runs need not change.
    Brackets give each default, and name the preset if that matters.

    \b
    Examples:
      fofe train train.conll --dev dev.conll -o model.fofe
      fofe train train.conll -o model.fofe --ensemble 4
      fofe train drugs.jsonl --init bundled -o model.fofe
      fofe train gold.conll --pretrain labelled.jsonl -o model.fofe
    """
    from fofe.cli.progress import TrainingProgress
    from fofe.training.events import Event, Listener
    from fofe.training.output_files import get_checkpoint_paths
    from fofe.training.run import train
    from fofe.views.monitor import Monitor

    overrides = {name: value for name, value in options.items() if value not in (None, ())}
    with ExitStack() as stack:
        listeners: list[Listener] = [stack.enter_context(TrainingProgress())]
        if report:
            _check_report_path(report, output)
            stack.enter_context(protect_outputs(report))
            listeners.append(Monitor(report, mode_source=output))

        def dispatch_event(event: Event) -> None:
            for listener in listeners:
                listener(event)

        try:
            model = train(
                corpus or None, output, listener=dispatch_event, monitored=bool(report), **overrides
            ).model
        except KeyboardInterrupt:
            if get_checkpoint_paths(output, 1)[0].exists():
                print_message("To continue, repeat the command with --resume.")
            raise
    summary, metadata = f"Wrote {output}", model.training_metadata
    if "dev" in metadata:
        summary += f": epoch {metadata['best_epoch']}, dev F1 {metadata['dev']['f1']:.2f}"
        summary += f" at threshold {model.threshold:.2f}"
    print_message(f"{summary}.")


def _check_report_path(report: str, output: str) -> None:
    """Compare names, since the model's files may not exist yet."""
    pattern = re.escape(str(Path(output).resolve())) + r"(\.unfinished|(\.\d+)?\.checkpoint)?"
    if re.fullmatch(pattern, str(Path(report).resolve())):
        cause = "the report would replace the model or its checkpoint."
        raise FofeError(cause, location=report, hint="Choose another name.")
