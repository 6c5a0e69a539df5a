from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.table import Table

import vhd
from vhd.cli.progress import counting
from vhd.cli.server_options import request_fields, server_options
from vhd.runtime.files import locked
from vhd.runtime.model_server import CONCURRENCY, ModelServer, ServerError
from vhd.runtime.setter.corpus import DOMAINS, read_corpus
from vhd.runtime.setter.jobs import plan_jobs
from vhd.runtime.setter.offline import REPLY, export_prompts, import_replies
from vhd.runtime.setter.online import MAX_TOKENS, ask_server
from vhd.runtime.setter.tally import tally
from vhd.runtime.setter.workshop import ATTEMPTS, Workshop

PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(1)


@click.command("dress", context_settings={"show_default": True})
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
@click.option("-n", "count", type=POSITIVE, default=len(DOMAINS), help="Skins per spec.")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="SKINS",
)
@click.option("--corpus", help="A folder of text, a JSON Lines or CSV file, or hf:OWNER/NAME.")
@click.option("--column", default="text", help="The corpus's column that holds a passage.")
@click.option("--model", required=True, help="The model's name, with which each skin is labelled.")
@server_options
@click.option(
    "--export-prompts",
    "prompts",
    type=PATH,
    help="Write the open prompts to a folder, or to a .jsonl batch.",
)
@click.option(
    "--import-replies",
    "replies",
    type=PATH,
    help=f"Read a folder of ID{REPLY} files, or a batch's output.",
)
@click.option("--attempts", type=POSITIVE, default=ATTEMPTS, help="Replies allowed for one skin.")
@click.option("--concurrency", type=POSITIVE, default=CONCURRENCY, help="Requests in flight.")
@click.option(
    "--max-tokens", type=POSITIVE, default=MAX_TOKENS, help="For a reply, reasoning included."
)
@click.option("--no-schema", is_flag=True, help="For a server that cannot constrain a reply.")
def command(
    specs: tuple[str, ...],
    count: int,
    output: Path,
    corpus: str | None,
    column: str,
    model: str,
    base_url: str | None,
    prompts: Path | None,
    replies: Path | None,
    attempts: int,
    concurrency: int,
    retries: int,
    timeout: float,
    max_tokens: int,
    temperature: float | None,
    extra_body: dict[str, Any],
    no_schema: bool,
) -> None:
    """Have a model write skins for `vhd generate --skins`. The same command resumes a run."""
    if bool(base_url) == bool(prompts or replies):
        raise click.UsageError("give either --base-url, or --export-prompts or --import-replies")
    options = request_fields(temperature, extra_body)
    server = None
    if base_url:
        server = ModelServer(
            base_url,
            model,
            concurrency=concurrency,
            retries=retries,
            timeout=timeout,
            options=options,
        )
    families = [vhd.load(spec) for spec in specs]
    jobs = plan_jobs(families, count, read_corpus(corpus, column) if corpus else [])
    if writes := server or replies:
        output.mkdir(parents=True, exist_ok=True)
    with locked(output) if writes else nullcontext():  # two runs would pay for each skin twice
        workshop = Workshop(output, jobs, model, attempts)
        failures = _ask(workshop, server, max_tokens, not no_schema) if server else []
        imported = list(import_replies(workshop, replies)) if replies else []
    if replies and not imported:
        naming = f": each is a file named ID{REPLY}" * replies.is_dir()
        click.echo(f"{replies} holds no new reply{naming}", err=True)
    for key, faults in imported:
        click.echo(f"{key}: {'sent back' if faults else 'admitted'}")
        click.echo("".join(f"  - {fault}\n" for fault in faults), nl=False)
    if writes:
        _report(workshop)
    if prompts:
        written = export_prompts(
            workshop, prompts, {"max_completion_tokens": max_tokens, **options}
        )
        click.echo(f"Wrote {written} prompts to {prompts}")
    if failures:
        left = sum(map(workshop.is_open, jobs))
        raise ServerError(f"{failures[-1]}. {left} skins are left, and the same command resumes")
    if server and not workshop.admitted:
        raise vhd.VhdError("no skin was admitted: try a more capable model, or more --attempts")


def _ask(workshop: Workshop, server: ModelServer, max_tokens: int, constrained: bool) -> list[str]:
    with counting("Dressing", sum(map(workshop.is_open, workshop.jobs))) as advance:
        return ask_server(workshop, server, max_tokens, constrained, advance)


def _report(workshop: Workshop) -> None:
    table = Table("Family", "Asked", "Answered", "Admitted", "First try", "Attempts", box=None)
    for name in dict.fromkeys(job.family.name for job in workshop.jobs):
        each = tally(workshop, [job for job in workshop.jobs if job.family.name == name])
        figures = each.asked, each.answered, each.admitted, each.first_try, each.attempts
        table.add_row(name, *map(str, figures))
    Console().print(table)
    total = tally(workshop, workshop.jobs)
    if total.answered:
        admitted, at_once = total.admitted / total.answered, total.first_try / total.answered
        click.echo(f"Yield {admitted:.1%}, and {at_once:.1%} at the first try")
        click.echo(f"Output tokens{' (estimated)' * total.estimated}: {total.tokens:,}")
    if total.admitted:
        click.echo(
            f"{total.tokens // total.admitted:,} tokens for each admitted skin; the longest has "
            f"{total.longest:,}. Domain entropy {total.entropy:.3f}, over {total.domains} domains"
        )
    reasons = Counter(
        fault
        for skin in workshop.rejected.values()
        for last in skin.attempts[-1:]
        for fault in last.faults[:1]
    )
    for reason, times in reasons.most_common(5):
        click.echo(f"{times} sent back for: {reason}")
