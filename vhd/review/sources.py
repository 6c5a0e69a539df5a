"""Finds the specs to compare, in files, folders and git revisions."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from attrs import frozen

from vhd.cli.spec_files import specs_under
from vhd.compiler.compare.pairing import match
from vhd.compiler.errors import DataError
from vhd.runtime.family import find_spec, shipped
from vhd.runtime.files import read_text

TOP = PurePosixPath()
_FAMILY = re.compile(r"^family[ \t]+(\w+)", re.MULTILINE)


@frozen
class Source:
    label: str  # the path, after `REVISION:` if it is from one
    text: str

    @property
    def family(self) -> str | None:
        found = _FAMILY.search(self.text)
        return found[1] if found else None


Tree = dict[str, Source]  # by path from the folder or the repository's top
Pair = tuple[Source | None, Source | None]


def read_source(path: Path, label: str | None = None) -> Source:
    return Source(label or str(path), read_text(path))


def pairs_for(operands: Sequence[str]) -> list[Pair]:
    """The versions that a command line names. None stands for a spec that one side lacks."""
    first, *rest = operands or ["HEAD"]
    if not rest:
        if not _is_revision(first) and Path(first).exists():
            return _against_revision("HEAD", Path(first))
        if ".." in first and not _is_revision(first):
            return _in_range(first)
        return _against_revision(first, None)
    (second,) = rest
    if _is_local(second) and not _is_local(first) and _is_revision(first):
        return _against_revision(first, find_spec(second))
    old, new = _side(first), _side(second)
    if isinstance(old, Source) and isinstance(new, Source):
        return [(old, new)]
    if isinstance(old, Source) or isinstance(new, Source):
        raise DataError(f"cannot compare one spec with several: {first} and {second}")
    if not old and not new:
        raise DataError(f"neither {first} nor {second} holds a .vhd file")
    return _paired(old, new)


def _is_local(operand: str) -> bool:
    return Path(operand).exists() or operand in shipped()


def _side(operand: str) -> Source | Tree:
    if _is_local(operand):
        path = find_spec(operand)
        if not path.is_dir():
            return read_source(path)
        return {each.relative_to(path).as_posix(): read_source(each) for each in specs_under(path)}
    if _is_revision(operand):
        return _tree(operand)
    if ":" in operand and (blob := _object(operand)):
        if _git("cat-file", "-t", blob).strip() == b"blob":
            return _blob(operand, blob)
        return _tree(operand, operand.rstrip("/") + "/")
    raise DataError(f"{operand} is not a file, a folder, a shipped family or a git revision")


def _paired(old: Tree, new: Tree) -> list[Pair]:
    """By path, and then by the family's name, so that a file may move. Skips unedited ones."""
    matching = match(list(old.items()), list(new.items()), lambda e: e[0], lambda e: e[1].family)
    return [
        *((a, b) for (_, a), (_, b) in matching.pairs if a.text != b.text),
        *((None, source) for _, source in matching.added),
        *((source, None) for _, source in matching.removed),
    ]


def _git(*arguments: str, folder: Path | None = None) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True)
    except OSError as error:
        raise DataError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise DataError(f"git: {reason}")
    return done.stdout


def _object(name: str) -> str | None:
    try:
        return _git("rev-parse", "--verify", "--quiet", "--end-of-options", name).decode().strip()
    except DataError:
        return None


def _is_revision(operand: str) -> bool:
    return ":" not in operand and _object(f"{operand}^{{commit}}") is not None


def _names(output: bytes) -> list[str]:
    return [name for name in output.decode(errors="surrogateescape").split("\0") if name]


def _blob(label: str, blob: str) -> Source:
    try:
        return Source(label, _git("cat-file", "blob", blob).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise DataError(f"{label} is not UTF-8 text (byte {error.start})") from None


def _tree(revision: str, prefix: str = "", under: PurePosixPath = TOP) -> Tree:
    tree = {}
    for entry in _names(_git("ls-tree", "-r", "-z", "--full-tree", _object(revision) or "")):
        about, _, path = entry.partition("\t")
        mode, _, blob = about.split()
        wanted = path.endswith(".vhd") or PurePosixPath(path) == under
        if wanted and mode.startswith("100") and PurePosixPath(path).is_relative_to(under):
            tree[path] = _blob(f"{prefix or f'{revision}:'}{path}", blob)
    return tree


def _in_range(operand: str) -> list[Pair]:
    """`A..B` compares the two, and `A...B` starts from where B left A, as in `git diff`."""
    start, dots, end = operand.partition("..." if "..." in operand else "..")
    old, new = start or "HEAD", end or "HEAD"
    for revision in (old, new):
        if not _is_revision(revision):
            raise DataError(f"{revision} is not a git revision")
    if dots == "...":
        old = _git("merge-base", "--end-of-options", old, new).decode().strip()[:12]
    return _paired(_tree(old), _tree(new))


def _against_revision(revision: str, path: Path | None) -> list[Pair]:
    """The working tree, with the files that git does not ignore, whether tracked or not."""
    top = Path(_git("rev-parse", "--show-toplevel").decode(errors="surrogateescape").rstrip("\n"))
    if path and not path.resolve().is_relative_to(top.resolve()):
        raise DataError(f"{path} is outside the git repository {top}")
    under = PurePosixPath(path.resolve().relative_to(top.resolve()).as_posix() if path else "")
    if _is_revision(revision):
        old = _tree(revision, under=under)
    elif revision == "HEAD":  # before the first commit
        old = {}
    else:
        raise DataError(f"{revision} is not a git revision, and not a file or a folder")
    if path and path.is_file():
        return _paired(old, {str(under): read_source(path)})
    listed = _names(_git("ls-files", "-z", "-co", "--exclude-standard", "*.vhd", folder=top))
    new = {
        name: read_source(top / name, name)
        for name in sorted(set(listed))
        if PurePosixPath(name).is_relative_to(under)
        and (top / name).is_file()
        and not (top / name).is_symlink()
    }
    return _paired(old, new)
