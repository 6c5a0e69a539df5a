"""What a review says, as blocks that both the terminal and Markdown can show."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from attrs import frozen

from vhd.cli.terminal import call_text, number_text
from vhd.compiler.compare import Change
from vhd.compiler.compare.changes import listed
from vhd.compiler.errors import Span
from vhd.review.impact import REFERENCES, Impact
from vhd.review.outcomes import Witness
from vhd.review.report import SpecReview
from vhd.review.sources import Source

MAX_SHOWN = 400  # characters of one value; the JSON has all of it
MAX_LINES = 6


@frozen
class Title:
    text: str


@frozen
class Paragraph:
    lead: str
    text: str
    alarm: bool = False


@frozen
class Excerpt:
    """Lines that start with `-` for the old version, `+` for the new, or a blank for both."""

    lines: list[str]


@frozen
class Figures:
    rows: list[list[str]]  # the first names the columns


Block = Title | Paragraph | Excerpt | Figures


def outline(reviews: Sequence[SpecReview]) -> Iterator[Block]:
    shown = [review for review in reviews if review.changes or review.error]
    for review in shown:
        yield from _spec(review)
    if not shown:
        yield Paragraph("No change.", "The two versions behave alike.")
    elif all(review.alike for review in shown):
        yield Paragraph("Only the wording differs.", "The two versions behave alike.")


def _spec(review: SpecReview) -> Iterator[Block]:
    labels = (source.label if source else "nothing" for source in (review.old, review.new))
    yield Title(f"{review.family}: {' → '.join(labels)}")
    if review.error:
        yield Paragraph("Not compared.", "The error is printed apart from this report.", alarm=True)
    for _, group in groupby(review.changes, lambda c: (c.old.line, c.new.line, c.edit)):
        changes = list(group)
        for change in changes:
            lead = "NEW ROUTE" if change.new_route else change.kind
            yield Paragraph(f"{lead}:", change.message, alarm=change.new_route)
        if review.old and review.new:
            yield _excerpt(review.old, review.new, changes[0])
    for witness in review.witnesses:
        yield from _witness(witness)
    if review.no_witness_for:
        kinds = listed(list(review.no_witness_for))
        text = f"That is no proof that the versions are the same: the change in {kinds} stands."
        yield Paragraph("No witness found.", text)
    if review.impact:
        yield from _impact(review.impact)
    for name, holding in (("datasets", review.datasets), ("skins", review.skins)):
        if holding:
            verdict = "still hold" if holding.hold else "no longer hold"
            yield Paragraph(f"Existing {name} {verdict}.", holding.why)


def _excerpt(old: Source, new: Source, change: Change) -> Excerpt:
    def text(source: Source, span: Span) -> list[str]:
        lines = source.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return [_cut(line.strip()) for line in lines[span.line - 1 : span.end_line][:MAX_LINES]]

    lines = [f"  {old.label}:{change.old.line} → {new.label}:{change.new.line}"]
    before = text(old, change.old) if change.edit != "added" else []
    after = text(new, change.new) if change.edit != "removed" else []
    if before == after:  # the edit is in a description below it, or in what stands around it
        return Excerpt(lines + [f"  {line}" for line in after])
    return Excerpt(lines + [f"- {line}" for line in before] + [f"+ {line}" for line in after])


def _cut(text: str) -> str:
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}…"


def _value(value: object) -> str:
    if isinstance(value, Mapping) and value.keys() == {"action", "args"}:
        return call_text(value["action"], value["args"])
    if isinstance(value, Mapping):
        return ", ".join(f"{name} = {_value(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value) if isinstance(value, bool) else number_text(value)


def _witness(witness: Witness) -> Iterator[Block]:
    level = f" at level {witness.level}" * bool(witness.level)
    text = {
        "distribution": f"Seed {witness.seed}{level} draws other numbers.",
        "admission": "Only one version admits this draw.",
        "default": "After these calls, the default policy moves differently.",
    }.get(witness.kind, "The last of these calls has another outcome.")
    if not witness.calls and witness.kind not in ("distribution", "admission"):
        text = "On this instance, the versions differ from the start."
    yield Paragraph(f"Witness to {witness.kind}:", text)
    lines = [f"  data: {_cut(_value(witness.data))}"] * bool(witness.data)
    lines += [f"  {k}. {_cut(_value(step))}" for k, step in enumerate(witness.calls, 1)]
    for sign, outcome in (("- old", witness.old), ("+ new", witness.new)):
        parts = (f"{name.replace('_', ' ')}: {_value(each)}" for name, each in outcome.items())
        lines.append(f"{sign}: {_cut('; '.join(parts)) or 'nothing of the kind'}")
    yield Excerpt(lines)


def _impact(impact: Impact) -> Iterator[Block]:
    what = "rows of the dataset" if impact.source == "dataset" else "shared draws"
    if impact.compared:
        yield Paragraph("Impact:", f"Means over {impact.compared} {what}.")
        rows = [["", "old", "new", "differs on"]]
        for name in REFERENCES:
            each = getattr(impact, name)
            rows.append([name, f"{each.old:.6g}", f"{each.new:.6g}", f"{each.moved:.0%}"])
        yield Figures(rows)
        text = (
            f"The old optimal plan is no longer legal on {impact.plan_illegal:.0%} of them, and "
            f"legal but no longer optimal on {impact.plan_not_optimal:.0%}."
        )
        if impact.data_changed:
            text += f" Sizes or params differ on {impact.data_changed:.0%}."
        yield Paragraph("", text)
    else:
        yield Paragraph("Impact:", "No instance could be solved in both versions.", alarm=True)
    old, new = impact.admitted.values()
    if old != new:
        text = f"Of {impact.instances} draws, the old version admits {old} and the new one {new}."
        yield Paragraph("", text)
    if impact.first_error:
        old, new = impact.errors.values()
        counts = f"The old version fails on {old}, the new one on {new}. " * bool(old or new)
        yield Paragraph("Errors:", f"{counts}The first is {impact.first_error}.", alarm=True)
