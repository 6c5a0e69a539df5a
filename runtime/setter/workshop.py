"""A folder of skins in the making. Each reply is one whole file, so a stopped run loses none."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from vhd.compiler.errors import DataError
from vhd.runtime.files import write_text
from vhd.runtime.messages import NOTHING, Message, one_line
from vhd.runtime.setter.jobs import Job
from vhd.runtime.setter.trial import fitting, read_reply, try_on
from vhd.runtime.skins.checks import slots_of
from vhd.runtime.skins.skin import Attempt, Skin, checked, read_skin

ATTEMPTS = 3
REJECTED = "rejected"
CHARACTERS_A_TOKEN = 3.6  # for a reply that no server has counted
MAX_FAULTS = 12


class Workshop:
    def __init__(self, folder: Path, jobs: Sequence[Job], model: str, attempts: int) -> None:
        self.folder, self.jobs, self.model, self.attempts = folder, jobs, model, attempts
        self.admitted: dict[str, Skin] = {}
        self.rejected: dict[str, Skin] = {}
        for job in jobs:
            fitting(job.family)  # a spec that cannot be played fails before a model is asked
            if (path := self._path(job)).exists():
                self.admitted[job.id] = checked(read_skin(path), job.family, path)
                self._path(job, REJECTED).unlink(missing_ok=True)  # which a kill can leave
            elif (path := self._path(job, REJECTED)).exists():
                self.rejected[job.id] = read_skin(path)

    def _path(self, job: Job, *within: str) -> Path:
        return self.folder.joinpath(job.family.name, *within, f"{job.id}.json")

    def history(self, job: Job) -> list[Attempt]:
        skin = self.admitted.get(job.id) or self.rejected.get(job.id)
        return skin.attempts if skin else []

    def is_open(self, job: Job) -> bool:
        return job.id not in self.admitted and len(self.history(job)) < self.attempts

    def messages(self, job: Job) -> list[Message]:
        """The compiled prompt comes first, where a server can cache it."""
        messages = [
            {"role": "system", "content": job.family.artifacts.files["setter.md"]},
            {"role": "user", "content": job.request()},
        ]
        if (last := self.rejected.get(job.id)) and last.attempts:
            reasons = "".join(f"\n- {fault}" for fault in last.attempts[-1].faults)
            feedback = f"That skin was sent back:{reasons}\nReply with the whole skin, mended."
            messages.append({"role": "assistant", "content": str(last.content) or NOTHING})
            messages.append({"role": "user", "content": feedback})
        return messages

    def has_seen(self, job: Job, reply: str) -> bool:
        return _digest(reply) in (attempt.digest for attempt in self.history(job))

    def submit(self, job: Job, reply: str, tokens: int | None, cut_short: bool) -> list[str]:
        """Checks, counts and stores a reply. It is admitted if no fault comes back."""
        content, found = read_reply(reply, job.family, job.passage.text if job.passage else "")
        if cut_short and content is None:
            found = ["the reply was cut short: write less, with no white space in the JSON"]
        credit = job.passage.credit if job.passage else None
        skin = Skin(job.id, job.family.name, job.domain, credit, self.model, [], content)
        found = [one_line(fault) for fault in (found or try_on(skin, job.family))[:MAX_FAULTS]]
        estimate = round(len(reply) / CHARACTERS_A_TOKEN)
        attempt = Attempt(_digest(reply), tokens or estimate, bool(tokens), found)
        skin = evolve(skin, attempts=[*self.history(job), attempt])
        if found:
            skin = evolve(skin, content=_storable(reply[: 2 * slots_of(job.family)["length"]]))
            self._write(self._path(job, REJECTED), skin)
            self.rejected[job.id] = skin
        else:
            self._write(self._path(job), skin)
            self.admitted[job.id] = skin
            self.rejected.pop(job.id, None)
            self._path(job, REJECTED).unlink(missing_ok=True)
        return found

    def _write(self, path: Path, skin: Skin) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, skin.to_text())
        except OSError as error:
            raise DataError(
                f"cannot write to {path.parent}: {error.strerror}. Finished skins are kept, and "
                "the same command resumes"
            ) from None


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _digest(reply: str) -> str:
    return hashlib.sha256(_storable(reply).strip().encode()).hexdigest()[:16]
