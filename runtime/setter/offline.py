"""Prompts and replies as files: a folder of text, or JSON Lines for a batch API."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from vhd.compiler.errors import DataError
from vhd.runtime.files import read_text, write_text
from vhd.runtime.messages import read_completion
from vhd.runtime.setter.jobs import Job
from vhd.runtime.setter.workshop import Workshop
from vhd.runtime.skins.checks import schema_of

PROMPT, REPLY = ".prompt.md", ".reply.json"
ROUTE = "/v1/chat/completions"

Received = tuple[str, str, int | None, bool]  # a job's id, the text, its tokens, whether cut short


def export_prompts(workshop: Workshop, target: Path, options: Mapping[str, object]) -> int:
    """Writes the prompt of each open job, with the reasons if its last reply was sent back."""
    jobs = list(filter(workshop.is_open, workshop.jobs))
    try:
        if target.suffix == ".jsonl":
            if target.exists() and not _holds_requests(target):
                raise DataError(f"{target} holds something else: choose a new file")
            target.parent.mkdir(parents=True, exist_ok=True)
            lines = (json.dumps(_request(workshop, job, options)) + "\n" for job in jobs)
            write_text(target, "".join(lines))
        else:
            target.mkdir(parents=True, exist_ok=True)
            for job in jobs:
                texts = (message["content"].strip() for message in workshop.messages(job))
                write_text(target / (job.id + PROMPT), "\n\n".join(texts) + "\n")
    except OSError as error:
        raise DataError(f"cannot write to {target}: {error.strerror}") from None
    return len(jobs)


def _holds_requests(path: Path) -> bool:
    start = f'{{"method": "POST", "url": "{ROUTE}", '
    return all(line.startswith(start) for line in read_text(path).splitlines())


def _request(workshop: Workshop, job: Job, options: Mapping[str, object]) -> dict[str, object]:
    schema = {"name": "skin", "schema": schema_of(job.family)}
    body = {
        **options,
        "model": workshop.model,
        "messages": workshop.messages(job),
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    return {"method": "POST", "url": ROUTE, "custom_id": job.id, "body": body}


def import_replies(workshop: Workshop, source: Path) -> Iterator[tuple[str, list[str]]]:
    """Submits each reply that is new, and gives its job's id and its faults."""
    jobs = {job.id: job for job in workshop.jobs}
    received = list(_folder(source) if source.is_dir() else _batch(source))
    if strangers := [key for key, *_ in received if key not in jobs]:
        raise DataError(
            f"{source} has a reply to {strangers[0]}, which is not asked for: give the specs, "
            "corpus and -n that the prompts were exported with"
        )
    for key, text, tokens, cut_short in received:
        if workshop.is_open(jobs[key]) and not workshop.has_seen(jobs[key], text):
            yield key, workshop.submit(jobs[key], text, tokens, cut_short)


def _folder(folder: Path) -> Iterator[Received]:
    for path in sorted(folder.glob(f"*{REPLY}")):
        yield path.name.removesuffix(REPLY), read_text(path), None, False


def _batch(path: Path) -> Iterator[Received]:
    """A request that the API failed has no reply, and its job stays open."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if not line.strip():
                continue
            row = json.loads(line)
            reply = read_completion((row["response"] or {}).get("body"))
            if reply and not row.get("error"):
                yield str(row["custom_id"]), reply.text, reply.completion_tokens, reply.cut_short
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise DataError(f"{path}:{number}: not a line of a batch's output") from None
