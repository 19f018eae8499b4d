"""Commands about this installation."""

import click

from bovw.cli import options


@click.command()
@options.as_json
def doctor(as_json: bool) -> None:
    """Show versions, the device and kernel in use, and why not a faster one."""
    from bovw.model.resources import diagnose

    found = diagnose()
    if as_json:
        return options.print_json(found)
    versions = ", ".join(f"{name} {version}" for name, version in found.pop("versions").items())
    for name, value in (found | {"versions": versions}).items():
        if value is not None:
            click.echo(f"{name.replace('_', ' '):<15}{value}")


@click.command()
@click.option(
    "--clear", is_flag=True, help="Remove every entry and shard. Models and datasets are not touched."
)
@options.as_json
def cache(clear: bool, as_json: bool) -> None:
    """Show or clear the cache of vocabularies and finished runs."""
    from bovw.runtime.cache import MAX_BYTES, Cache
    from bovw.runtime.shards import clear_unfinished, unfinished_bytes

    store = Cache()
    if clear:
        store.trim(0)
        clear_unfinished()
    sizes = store.entries().values()
    facts = {"path": str(store.folder), "entries": len(sizes), "bytes": sum(sizes), "limit": MAX_BYTES}
    if as_json:
        return options.print_json(facts | {"shard_bytes": unfinished_bytes()})
    click.echo(f"{store.folder}: {len(sizes):,} entries, {sum(sizes) / 2**20:,.1f} of {MAX_BYTES >> 20:,} MB")
    if shards := unfinished_bytes():
        click.echo(f"Shards of unfinished runs: {shards / 2**20:,.1f} MB")


COMMANDS = doctor, cache
