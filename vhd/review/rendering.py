"""Shows a review's blocks. A spec's own text can neither steer a terminal nor become markup."""

import re
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from vhd.review.outline import Block, Excerpt, Figures, Paragraph, Title

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE = re.compile(r"(`[^`]+`)")
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$!]")
_SIGNS = {"-": "red", "+": "green"}


def _inert(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
    previous: Block | None = None
    for block in blocks:
        runs_on = isinstance(previous, Paragraph) and isinstance(block, Paragraph)
        if previous and isinstance(block, Title | Paragraph) and not runs_on:
            console.print()
        match block:
            case Title():
                console.print(Text(_inert(block.text), "bold underline"), soft_wrap=True)
            case Paragraph():
                lead = f"{block.lead} ".lstrip(), "bold red" if block.alarm else "bold"
                console.print(Text.assemble(lead, _inert(block.text)), soft_wrap=True)
            case Excerpt():
                for line in block.lines:
                    text = Text(f"  {_inert(line)}", _SIGNS.get(line[0], "dim"))
                    console.print(text, soft_wrap=True)
            case Figures(rows=[[first, *headers], *rows]):
                columns = (Column(header, justify="right") for header in headers)
                table = Table(first, *columns, box=None, pad_edge=False)
                for row in rows:
                    table.add_row(*row)
                console.print(Padding(table, (0, 0, 0, 4), expand=False))
        previous = block


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(_markdown_lines(block)) for block in blocks)


def _prose(text: str) -> str:
    """Keeps code spans, and escapes the rest. A zero-width space stops mentions and links."""
    pieces = _CODE.split(_inert(text))
    for k in range(0, len(pieces), 2):
        escaped = _MARKUP.sub(r"\\\g<0>", pieces[k])
        pieces[k] = re.sub(r"@|:(?=//)|(?<=www)\.", r"\g<0>&#8203;", escaped)
    # Two spans that touch would open a longer one.
    return "".join(piece or " " * (0 < k < len(pieces) - 1) for k, piece in enumerate(pieces))


def _markdown_lines(block: Block) -> Iterator[str]:
    match block:
        case Title():
            yield f"### {_prose(block.text)}"
        case Paragraph():
            if block.alarm:
                yield "> [!CAUTION]"
            lead = f"**{block.lead}** " * bool(block.lead)
            yield f"{'> ' * block.alarm}{lead}{_prose(block.text)}"
        case Excerpt():
            lines = [_inert(line) for line in block.lines]
            longest = max(map(len, re.findall("`+", " ".join(lines))), default=0)
            fence = "`" * max(3, longest + 1)
            yield from (f"{fence}diff", *lines, fence)
        case Figures(rows=[headers, *rows]):
            for row in (headers, ["---", *["---:"] * len(headers[1:])], *rows):
                yield f"| {' | '.join(row)} |"
