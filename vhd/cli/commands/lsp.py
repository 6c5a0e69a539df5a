import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # many editors pass it
def command() -> None:
    """Run the language server for an editor, on standard input and output."""
    from vhd.lsp.server import server

    server.start_io()
