"""An array argument as lists, maps or records: its schema, and how it is written and read."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product, repeat
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import flatten, nest
from vhd.compiler.support.values import Misfit, Sets, quoted, unwrapped
from vhd.runtime.calls import Malformed
from vhd.runtime.skins.words import Words, axis_keys, snake

Cells = dict[tuple[int, ...], Value]

ZEROS = {"bool": False, "int": 0, "real": 0.0}
_OBJECT = (dict, Mapping)  # the first is the usual one, and far quicker to test for


def keyed(value: Value, axes: Sequence[str], sets: Sets) -> Value:
    """Nested lists as nested maps, by member."""
    if not axes:
        return value
    labels = sets.texts(axes[0]).values()
    if len(axes) == 1:
        return dict(zip(labels, value))
    return {label: keyed(item, axes[1:], sets) for label, item in zip(labels, value)}


class Argument:
    """The schema offers one shape, but any is understood."""

    def __init__(
        self, name: str, about: Mapping[str, Any], words: Words, shape: str, drafted: bool
    ) -> None:
        self.name, self.words, self.sets, self.shape = name, words, words.renamed.sets, shape
        self.kind: str = about["type"]
        self.axes: list[str] = about["axes"]
        self.ranges = [self.sets.ranges[axis] for axis in self.axes]
        self.is_choice = self.kind == "bool" and len(self.axes) == 1 and not self.ranges[0].start
        # In a draft a choice must be able to be taken back, so there it keeps its records.
        self.as_names = self.is_choice and shape == "records" and not drafted
        self.sparse = shape != "lists" and bool(self.axes) and self.kind in ZEROS

    @cached_property
    def keys(self) -> list[str]:
        return axis_keys([snake(axis) for axis in self.axes])

    @cached_property
    def _record_keys(self) -> set[str]:
        return {*self.keys, "value"}

    @cached_property
    def indexes(self) -> list[tuple[int, ...]]:
        return list(product(*self.ranges))

    def schema(self, cell: dict[str, Any], about: str) -> dict[str, Any]:
        """`cell` is the schema of one entry."""
        schema = {key: value for key, value in cell.items() if key != "description"}
        axes = " and then by ".join(self.axes)
        if not self.axes:
            layout = f"A member of {self.kind}." if self.kind in self.sets.ranges else ""
        elif self.as_names:
            schema = {"type": "array", "items": self._member_schema(self.axes[0])}
            layout = f"The members of {axes} that you choose."
        elif self.shape == "records":
            properties = dict(zip(self.keys, map(self._member_schema, self.axes)))
            record = {
                "properties": properties | {"value": schema},
                "required": [*self.keys, "value"],
            }
            schema = {"type": "array", "items": {"type": "object", **record}}
            layout = "A list of records."
        elif self.shape == "maps":
            for _ in self.axes:
                schema = {"type": "object", "additionalProperties": schema}
            layout = f"An object keyed by {axes}, as in {self._example()}."
        else:
            for members in reversed(self.ranges):
                size = len(members)
                schema = {"type": "array", "items": schema, "minItems": size, "maxItems": size}
            layout = f"A list by {axes}, in member order."
        if self.sparse and not self.as_names:
            layout += f" An entry that is never given is {quoted(ZEROS[self.kind])}."
        about = about.rstrip(".") + "." if about else ""
        described = f"{about[:1].upper()}{about[1:]} {layout}".strip()
        return schema | {"description": described} if described else schema

    def _example(self) -> str:
        opening = "".join(f'{{"{self.sets.labels(axis)[0]}": ' for axis in self.axes)
        return f"{opening}…{'}' * len(self.axes)}"

    def _member_schema(self, axis: str) -> dict[str, Any]:
        members = self.sets.ranges[axis]
        if members.start:
            return {"type": "integer", "minimum": 1, "maximum": len(members)}
        return {"type": "string", "enum": list(self.sets.labels(axis))}

    def write(self, value: Value) -> Value:
        rank = len(self.axes)
        value = self.sets.write(value, self.kind, rank)
        if not rank or self.shape == "lists":
            return value
        if self.shape == "maps":
            return keyed(value, self.axes, self.sets)
        if self.as_names:
            return [label for label, chosen in zip(self.sets.labels(self.axes[0]), value) if chosen]
        cells = zip(product(*map(self.sets.labels, self.axes)), flatten(value, rank))
        return [dict(zip(self.keys, labels), value=cell) for labels, cell in cells]

    def read(self, sent: object) -> Cells:
        cells: Cells = {}
        try:
            (self._read if self.axes else self._put)(sent, (), cells)
        except Misfit as misfit:
            raise Malformed(misfit.about(self.name)) from None
        return cells

    def whole(self, cells: Cells) -> Value:
        if not self.sparse and len(cells) < len(self.indexes):
            missing = next(index for index in self.indexes if index not in cells)
            raise Malformed(f"`{self.cell_name(missing)}` is missing.")
        return nest(list(map(cells.get, self.indexes, repeat(ZEROS.get(self.kind)))), self.ranges)

    def value(self, sent: object) -> Value:
        """An argument that comes in one piece. Most are as the spec's own tools would take them."""
        if not self.axes or self.shape == "lists":
            try:
                return self.sets.read(sent, self.kind, self.axes)
            except Misfit:
                pass
        return self.whole(self.read(sent))

    def cell_name(self, index: Sequence[int]) -> str:
        return self.name + f"[{', '.join(map(str, self._labels(index)))}]" * bool(index)

    def _labels(self, index: Sequence[int]) -> list[object]:
        return [self.sets.write(member, axis) for member, axis in zip(index, self.axes)]

    def _put(self, sent: object, index: tuple[int, ...], cells: Cells) -> None:
        try:
            value = read_member(self.words, sent, self.kind)
            if cells.setdefault(index, value) != value:
                raise Misfit("one value", "two")
        except Misfit as misfit:
            misfit.cell = self._labels(index)
            raise

    def _read(self, sent: Any, index: tuple[int, ...], cells: Cells) -> None:
        axis, members = self.axes[len(index)], self.ranges[len(index)]
        deeper = self._read if len(index) + 1 < len(self.axes) else self._put
        if type(sent) not in (dict, list):
            sent = sent.tolist() if hasattr(sent, "tolist") else unwrapped(sent)
        if not index and self._is_record(sent):
            sent = [sent]
        if isinstance(sent, _OBJECT):
            for key, item in sent.items():
                deeper(item, (*index, read_member(self.words, key, axis)), cells)
        elif not isinstance(sent, (list, tuple)):
            raise Misfit(f"entries by {axis}", quoted(sent))
        elif not index and sent and self._opens_records(sent[0]):
            for record in sent:
                self._read_record(record, cells)
        elif self.is_choice and (self._names_members(sent[0]) if sent else self.as_names):
            chosen = {read_member(self.words, name, axis) for name in sent}
            cells.update({(member,): member in chosen for member in members})
        elif len(sent) == len(members):
            for member, item in zip(members, sent):
                deeper(item, (*index, member), cells)
        elif sent or self.shape != "records":
            expected = f"an entry for each of the {len(members)} members of {axis}"
            raise Misfit(expected, f"a list of {len(sent)}")

    def _is_record(self, sent: object) -> bool:
        return isinstance(sent, _OBJECT) and "value" in sent and self.keys[0] in sent

    def _opens_records(self, first: object) -> bool:
        """With several axes, a list of objects may instead be a list of maps."""
        expected = self.shape == "records" or len(self.axes) == 1
        return isinstance(first, _OBJECT) if expected else self._is_record(first)

    def _names_members(self, first: object) -> bool:
        return isinstance(first, str) and (
            first in self.sets.labels(self.axes[0])
            or first.strip().lower() not in ("true", "false", "0", "1")
        )

    def _read_record(self, record: object, cells: Cells) -> None:
        if not isinstance(record, _OBJECT) or record.keys() != self._record_keys:
            raise Misfit(f"records with the keys {', '.join(self.keys)} and value", quoted(record))
        index: tuple[int, ...] = ()
        for key, axis in zip(self.keys, self.axes):
            index += (read_member(self.words, record[key], axis),)
        self._put(record["value"], index, cells)


Arguments = Mapping[str, Argument]  # of one tool, by their names here


def read_member(words: Words, sent: object, kind: str) -> Value:
    """One value of a type in the environment's words. A member may be given by its id."""
    try:
        return words.renamed.sets.read(sent, kind, ())
    except Misfit:
        for name, ids in words.ids.items():
            if words.names[name] == kind and isinstance(sent, str) and sent.strip().upper() in ids:
                return ids.index(sent.strip().upper())
        raise
