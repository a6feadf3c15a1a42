"""`stillhouse status`: what is done, running, queued and failed."""

from pathlib import Path

from stillhouse.cli.arguments import Commands
from stillhouse.cli.workflow import add_config_arguments, settings_from


def add_parsers(commands: Commands) -> None:
    summary = "show what is done, running, queued and failed, and the time left"
    command = commands.add_parser("status", help=summary, description=summary)
    add_config_arguments(command)
    command.set_defaults(command=status)


def status(config: Path | None, overrides: list[str]) -> None:
    settings = settings_from(config, overrides)
    from stillhouse.status.describe import describe_status
    from stillhouse.status.states import experiment_status

    print(describe_status(experiment_status(settings)))
