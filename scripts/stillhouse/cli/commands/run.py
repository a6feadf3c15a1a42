"""`stillhouse run`, `plan` and `check`. Snakemake parses their options."""

from stillhouse.cli.arguments import Commands


def add_parsers(commands: Commands) -> None:
    for name, summary in (
        ("run", "run the workflow in the current folder"),
        ("plan", "show the jobs to run and reuse, with estimated hours and disk"),
        ("check", "try training, resuming and decoding on your hardware, and measure its speed"),
    ):
        usage = f"stillhouse {name} [CONFIG] [snakemake options]"
        command = commands.add_parser(name, help=summary, description=summary, usage=usage)
        if name == "run":
            scroll = "show Snakemake's own messages in place of the status"
            command.add_argument("--scroll", action="store_true", help=scroll)
