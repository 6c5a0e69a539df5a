"""Passages to ground skins in: a folder of text, a JSON Lines file or a Hugging Face dataset."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from attrs import frozen

from vhd.compiler.errors import DataError
from vhd.runtime.files import read_text

DOMAINS = (
    "Agriculture", "Manufacturing", "Healthcare", "Performing arts", "Energy", "Education",
    "Transport", "Food and drink", "Law", "Wildlife", "Computing", "Sport", "Construction",
    "Finance", "Maritime", "Publishing", "Chemistry", "Tourism", "Government", "Fashion",
    "Space", "Religion", "Mining", "Film and games", "Emergency services", "Heritage",
    "Telecommunications", "Climate and water",
)  # fmt: skip
MAX_PASSAGES = 50_000  # read from the start of a corpus
MAX_CHARACTERS = 4_000  # shown from the start of a passage
TEXT_FILES = (".txt", ".md", ".rst")
TABLE_FILES = (".parquet", ".arrow", ".csv")  # which `datasets` reads
SUFFIXES = (*TEXT_FILES, ".jsonl", *TABLE_FILES)


@frozen
class Passage:
    text: str
    domain: str
    credit: dict[str, str]  # what a skin keeps of it


def _clean(text: object) -> str:
    return " ".join(str(text).encode(errors="replace").decode().split())


def _passage(row: Mapping[str, object]) -> Passage:
    text = _clean(str(row["text"])[: 4 * MAX_CHARACTERS])[:MAX_CHARACTERS]
    credit = {key: _clean(row[key])[:300] for key in ("title", "url", "license") if row.get(key)}
    credit["sha256"] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return Passage(text, _clean(row.get("domain") or "")[:100], credit)


def read_corpus(corpus: str, column: str = "text") -> list[Passage]:
    path = Path(corpus)
    if path.is_dir():
        rows = _folder(path, column)
    elif path.is_file():
        rows = _file(path, column)
    elif corpus.startswith("hf:"):
        rows = _hub(corpus.removeprefix("hf:"))
    else:
        raise DataError(f"{corpus} does not exist; a Hugging Face dataset is written hf:OWNER/NAME")
    passages: dict[str, Passage] = {}
    for place, row in islice(rows, MAX_PASSAGES):
        if not isinstance(row, Mapping) or not isinstance(row.get(column, 0), str | None):
            raise DataError(f"{place} has no string `{column}`: name the column with --column")
        passage = _passage({**row, "text": row[column] or ""})
        if passage.text:
            passages.setdefault(passage.text, passage)
    if not passages:
        raise DataError(f"{corpus} holds no passage, in {', '.join(SUFFIXES)} files")
    return list(passages.values())


def _folder(folder: Path, column: str) -> Iterator[tuple[str, object]]:
    """A text file is one passage, and the sub-folder that it lies in names its domain."""
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        is_aside = any(part.startswith(".") for part in parts) or path.stem.upper() == "README"
        if not is_aside and path.is_file() and path.suffix.lower() in SUFFIXES:
            yield from _file(path, column, parts[0] if parts[1:] else "")


def _file(path: Path, column: str, domain: str = "") -> Iterator[tuple[str, object]]:
    if path.suffix.lower() in TEXT_FILES:
        yield str(path), {column: read_text(path), "title": path.stem, "domain": domain}
        return
    if path.suffix.lower() in TABLE_FILES:
        yield from _streamed(str(path), path.suffix[1:].lower(), data_files=str(path))
        return
    try:
        with path.open("rb") as stream:  # a corpus may be far larger than memory
            for number, line in enumerate(stream, 1):
                try:
                    row = json.loads(line) if line.strip() else {column: ""}
                except (ValueError, RecursionError) as error:
                    raise DataError(f"{path}:{number}: not a line of UTF-8 JSON: {error}") from None
                yield f"{path}:{number}", {"domain": domain} | row if type(row) is dict else row
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None


def _hub(address: str) -> Iterator[tuple[str, object]]:
    found = re.fullmatch(r"([^:@]+)(?::([^@]*))?(?:@(.+))?", address)
    if not found:
        raise DataError(f"hf:{address} is not of the form hf:OWNER/NAME[:CONFIG][@SPLIT]")
    return _streamed(address, found[1], found[3] or "train", name=found[2] or None)


def _streamed(
    label: str, source: str, split: str = "train", **options: str | None
) -> Iterator[tuple[str, object]]:
    try:
        from datasets import load_dataset
    except ImportError:
        raise DataError(f"reading {label} needs `pip install datasets`") from None
    try:
        for number, row in enumerate(load_dataset(source, split=split, streaming=True, **options)):
            yield f"row {number + 1} of {label}", row
    except Exception as error:  # the library and its file systems share no base class
        raise DataError(f"cannot read the dataset {label}: {error}") from None
