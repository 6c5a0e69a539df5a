"""Passages to ground skins in: a folder of text, a file of rows or a Hugging Face dataset."""

import csv
import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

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
BINARY_FILES = (".parquet", ".arrow")  # which `datasets` reads
SUFFIXES = (*TEXT_FILES, ".jsonl", ".csv", *BINARY_FILES)

Rows = Iterator[tuple[str, object]]  # each with its place, for a message


@frozen
class Passage:
    text: str
    domain: str
    credit: dict[str, str]  # what a skin keeps of it


def _clean(text: object) -> str:
    whole = str(text).encode(errors="replace").decode()  # JSON can spell half a character
    return " ".join(unicodedata.normalize("NFC", whole).split())


def _passage(place: str, row: object, column: str) -> Passage:
    if not isinstance(row, Mapping):
        raise DataError(f"{place} is not a row: give one JSON object a line")
    cells = {str(name).strip().lower(): cell for name, cell in row.items()}
    if not isinstance(written := cells.get(column.strip().lower(), 0), str | None):
        has = ", ".join(f"{name!r:.60}" for name in islice(row, 10))
        raise DataError(f"{place} has no string `{column}`, but {has}: name one with --column")
    text = _clean((written or "")[: 4 * MAX_CHARACTERS])[:MAX_CHARACTERS]
    credit = {k: _clean(cells[k])[:300] for k in ("title", "url", "license") if cells.get(k)}
    credit["sha256"] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return Passage(text, _clean(cells.get("domain") or "")[:100], credit)


def read_corpus(corpus: str, column: str = "text") -> list[Passage]:
    """Without the rows that are blank, or that repeat another's text."""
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
        if (passage := _passage(place, row, column)).text:
            passages.setdefault(passage.text, passage)
    if not passages:
        raise DataError(f"{corpus} holds no passage, in {', '.join(SUFFIXES)} files")
    return list(passages.values())


def _folder(folder: Path, column: str) -> Rows:
    """The sub-folder that a file lies in names the domain of rows that have none."""
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        is_aside = any(part.startswith(".") for part in parts) or path.stem.upper() == "README"
        if not is_aside and path.is_file() and path.suffix.lower() in SUFFIXES:
            domain = {"domain": parts[0]} if parts[1:] else {}
            for place, row in _file(path, column):
                yield place, domain | row if isinstance(row, dict) else row


def _file(path: Path, column: str) -> Rows:
    suffix = path.suffix.lower()
    if suffix in TEXT_FILES:
        yield str(path), {column: read_text(path), "title": path.stem}
    elif suffix in BINARY_FILES:
        yield from _streamed(str(path), suffix[1:], data_files=str(path))
    else:
        try:
            with path.open(encoding="utf-8-sig") as stream:  # it may be far larger than memory
                yield from (_csv_rows if suffix == ".csv" else _json_lines)(path, stream)
        except UnicodeDecodeError:
            raise DataError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def _json_lines(path: Path, stream: TextIO) -> Rows:
    for number, line in enumerate(stream, 1):
        try:
            if line.strip():
                yield f"{path}:{number}", json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise DataError(f"{path}:{number}: {cause}: give one JSON object a line") from None


def _csv_rows(path: Path, stream: TextIO) -> Rows:
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole book
    delimiter = max(",;\t", key=(names := stream.readline()).count)
    lines = chain([names], stream)
    reader = csv.DictReader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(row.get(None, ())):
                raise csv.Error("there are more cells than the first line has names")
            yield f"{path}:{reader.line_num}", row
    except csv.Error as error:
        advice = f"start with the columns' names, and quote each cell that holds {delimiter!r}"
        raise DataError(f"{path}:{reader.line_num}: {error}: {advice}") from None


def _hub(address: str) -> Rows:
    found = re.fullmatch(r"([^:@]+)(?::([^@]*))?(?:@(.+))?", address)
    if not found:
        raise DataError(f"hf:{address} is not of the form hf:OWNER/NAME[:CONFIG][@SPLIT]")
    return _streamed(address, found[1], found[3] or "train", name=found[2] or None)


def _streamed(label: str, source: str, split: str = "train", **options: str | None) -> Rows:
    try:
        from datasets import load_dataset
    except ImportError:
        raise DataError(f"reading {label} needs `pip install datasets`") from None
    try:
        for number, row in enumerate(load_dataset(source, split=split, streaming=True, **options)):
            yield f"row {number + 1} of {label}", row
    except Exception as error:  # the library and its file systems share no base class
        raise DataError(f"cannot read the dataset {label}: {error}") from None
