"""Why a skin cannot be used, in words that the model that wrote it can act on."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from vhd.runtime.spec import Spec

Content = dict[str, Any]  # a skin as the setter writes it

PLACEHOLDER = re.compile(r"\{\s*([^\W\d][^{}]*?)\s*\}")
OPTIONAL = ("locals", "messages")  # a stored skin outlives edits to these parts of its spec
_DIGITS = r"(?<!\w)\d+(?:[.,]\d+)*"
_NUMBER = re.compile(
    rf"{_DIGITS}|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|dozen|hundred|thousand|million)\b"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@lru_cache(maxsize=256)
def slots_of(spec: Spec) -> dict[str, Any]:
    slots: dict[str, Any] = json.loads(spec.artifacts.files["slots.json"])
    return slots


def schema_of(spec: Spec) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(spec.artifacts.files["skin.schema.json"])
    return schema


def faults(content: Any, spec: Spec, stored: bool = False) -> list[str]:
    if found := list(_shape(content, spec, stored)):
        return found
    slots = slots_of(spec)
    if (length := len(compact(content))) > slots["length"]:
        found.append(f"it has {length:,} characters: shorten it to under {slots['length']:,}")
    found += [
        f"{path}: it holds a control character"
        for path, text in _strings(content, "")
        if _CONTROL.search(text) or (text.endswith("\n") and " " not in text) or not text.strip()
    ]
    return [*found, *_clashes(content, spec), *_wording(content, spec), *_direction(content, spec)]


def _shape(content: Any, spec: Spec, stored: bool) -> Iterator[str]:
    for error in _validator(spec, stored).iter_errors(content):
        path = ".".join(map(str, error.absolute_path)) or "the reply"
        if error.validator in ("required", "additionalProperties"):
            yield f"{path}: {error.message[:200]}"
        else:
            rule = f"{error.validator}, {error.validator_value}"
            yield f"{path}: {compact(error.instance)[:60]} does not fit the schema's {rule}"


@lru_cache(maxsize=256)
def _validator(spec: Spec, stored: bool) -> Any:
    from jsonschema import Draft202012Validator

    schema = schema_of(spec)
    if stored:
        name = schema["properties"]["extras"]["items"]["properties"]["name"]
        for part, each in zip(OPTIONAL, (name, {"type": "string"})):
            schema["properties"][part] = {"type": "object", "additionalProperties": each}
    return Draft202012Validator(schema)


def _strings(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path.lstrip("."), value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, f"{path}.{key}")


def _clashes(content: Content, spec: Spec) -> Iterator[str]:
    reserved = slots_of(spec)["reserved"]

    def names(part: str, entries: Any) -> list[tuple[str, str]]:
        return [(f"{part}.{key}", entry["name"]) for key, entry in entries]

    shared = names("values", content["values"].items())
    shared += _strings(content["locals"], "locals")
    for key, about in content["sets"].items():
        members = about.get("members")
        if isinstance(members, dict):
            shared += _strings(members, f"sets.{key}.members")
        elif members:
            rows = [(f"sets.{key}.members.{k}", row[0]) for k, row in enumerate(members)]
            yield from _repeats(rows)
            yield from (f"{path}: a name needs a letter" for path, name in rows if _bare(name))
    tools = names("tools", content["tools"].items()) + names("extras", enumerate(content["extras"]))
    yield from _repeats(names("sets", content["sets"].items()))
    yield from _repeats(tools, reserved)
    found = list(_repeats(shared, reserved))
    for key, tool in content["tools"].items():
        found += _repeats(
            shared + names(f"tools.{key}.arguments", tool["arguments"].items()), reserved
        )
    yield from dict.fromkeys(found)


def _bare(name: str) -> bool:
    return not any(map(str.isalpha, name))


def _repeats(named: Iterable[tuple[str, str]], reserved: Iterable[str] = ()) -> Iterator[str]:
    owners = dict.fromkeys(reserved, "the rules or a built-in tool")
    for path, name in named:
        owner = owners.setdefault(" ".join(name.casefold().split()), path)
        if owner != path:
            yield f"{path}: the name {compact(name)} is already taken by {owner}"


def _prose(content: Content) -> Iterator[tuple[str, str]]:
    """The texts in which placeholders are filled."""
    for path, text in _strings(content, ""):
        steps = path.split(".")
        if steps[0] in ("scenario", "instructions", "messages") or (
            steps[-1] in ("about", "reply") and steps[0] != "locals" and steps[-2] != "members"
        ):
            yield path, text


def placeholders(content: Content, spec: Spec) -> dict[str, str]:
    """What each placeholder stands for. A model may well write its own name for the value."""
    allowed, entries = slots_of(spec)["placeholders"], content["sets"] | content["values"]
    return {entries[name]["name"]: name for name in allowed} | {name: name for name in allowed}


def _wording(content: Content, spec: Spec) -> Iterator[str]:
    slots, known = slots_of(spec), placeholders(content, spec)
    own_numbers = set(_NUMBER.findall(_spec_words(spec)))
    members = [
        row[0].strip()
        for about in content["sets"].values()
        if "columns" in about
        for row in about["members"]
    ]
    for path, text in _prose(content):
        message = slots["messages"].get(path.removeprefix("messages."))
        if path.startswith("messages.") and not message:
            continue  # the spec no longer has it
        fields = message["fields"] if message else []
        for name in PLACEHOLDER.findall(text):
            if name not in known and name not in fields:
                listed = ", ".join(f"{{{each}}}" for each in (*fields, *slots["placeholders"]))
                yield f"{path}: {{{name[:60]}}} is no placeholder here; use {listed or 'none'}"
        for number in _NUMBER.findall(PLACEHOLDER.sub("", text).lower()):
            if number not in own_numbers:
                yield f'{path}: "{number}" is a stray number: use a placeholder, or do without'
        if path in ("scenario", "instructions"):
            for name in members:
                if name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
                    yield f"{path}: it mentions the member {compact(name)}, which may not be drawn"
    for path, text in _strings(content, ""):
        is_cell = re.fullmatch(r"tables\.\d\.rows\..*|sets\.\w+\.members\.\d+\.[12]", path)
        if is_cell or path in ("title", "goal.name"):
            if found := re.search(_DIGITS, text):
                yield f'{path}: "{found[0]}" is a stray number: do without it'
            if found := PLACEHOLDER.search(text):
                yield f"{path}: {found[0][:60]} is not filled in here: do without it"


@lru_cache(maxsize=256)
def _spec_words(spec: Spec) -> str:
    """A skin may repeat what the spec itself says, such as "between two sites"."""
    texts = (text for path, text in _strings(spec.interface, "") if path.endswith("description"))
    messages: Mapping[str, Any] = slots_of(spec)["messages"]
    return " ".join([*texts, *(message["text"] for message in messages.values())]).lower()


def _direction(content: Content, spec: Spec) -> Iterator[str]:
    right, wrong = ("maximize", "minimize")[:: spec.sense]
    if content["goal"]["direction"] != right:
        yield f"goal.direction: the mechanism's objective is to {right}, not to {wrong}"
    verb = rf"\b{wrong[:6]}[sz](?:e|es|ing)\b"
    extremes = "low|small|little" if spec.sense > 0 else "high|large|much"
    goal = re.escape(content["goal"]["name"].strip().lower())
    backwards = rf"{goal} (?:\w+ )?as (?:{extremes}) as"
    pattern = backwards if re.search(verb, _spec_words(spec)) else f"{verb}|{backwards}"
    for path in ("scenario", "instructions"):
        if found := re.search(pattern, content[path].lower()):
            yield f'{path}: "{found[0]}" points the wrong way, as the objective is to {right}'
