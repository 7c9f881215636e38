"""The `cbir` command. Its subcommands come from the "cbir.commands" entry points."""

from importlib.metadata import entry_points
from typing import Any

import click

from cbir.core.errors import CbirError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group="cbir.commands").names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((entry.load() for entry in entry_points(group="cbir.commands", name=cmd_name)), None)

    def main(self, *args: Any, **options: Any) -> Any:
        """Click would expand wildcards on Windows, even the quoted ones of `--exclude "*.jpg"`."""
        return super().main(*args, **{**options, "windows_expand_args": False})

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CbirError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cbir")
def main() -> None:
    """Image search that learns what you mean."""
