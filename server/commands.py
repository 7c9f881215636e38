"""`cbir serve`."""

import click

from cbir.commands.options import collection_option
from cbir.core.presets import DEFAULT_PRESET, PRESETS
from indexer.commands import detail_option, model_dir_option


@click.command()
@click.argument("folders", metavar="[FOLDER]...", nargs=-1)
@click.option(
    "--preset", type=click.Choice(list(PRESETS)), help=f"For a new collection. Default: {DEFAULT_PRESET}."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free port."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option("--token", envvar="CBIR_TOKEN", help="The secret that visitors need. Default: $CBIR_TOKEN.")
@click.option(
    "--allow-host", metavar="NAME", multiple=True, help="Another host name to answer to; repeatable."
)
@click.option("--url-prefix", metavar="PATH", default="", help="The sub-path, if a proxy passes it on.")
@click.option("--watch", is_flag=True, help="Keep indexing as the folders change.")
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Leave out these names; repeatable.")
@detail_option
@model_dir_option
@collection_option
def serve(
    folders: tuple[str, ...],
    preset: str | None,
    port: int,
    host: str,
    token: str | None,
    allow_host: tuple[str, ...],
    url_prefix: str,
    watch: bool,
    exclude: tuple[str, ...],
    detail: bool | None,
    model_dir: str | None,
    collection: str | None,
) -> None:
    """Serve the search page, and meanwhile index what is new in the folders."""
    from server import serving
    from server.background import Job

    with serving.listen(host, port) as listener:
        access = serving.access_for(listener, host, token, allow_host)
        serving.run(
            listener, access, url_prefix, Job(folders, collection, preset, exclude, model_dir, watch, detail)
        )
