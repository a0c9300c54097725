"""A result as a project keeps it: the JSON of the command line, with the inputs that it came from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import msgspec

from poisscal_engine.core.versions import versions
from poisscal_engine.data import Prepared, ReadOptions
from poisscal_engine.pipeline.json_output import encode_json, results_json
from poisscal_engine.pipeline.stages import Outcome
from poisscal_engine.project.audit import now, operator, sha256
from poisscal_engine.project.inputs import Inputs, Record
from poisscal_engine.project.migration import FORMAT

VERDICT_NAMES = {
    "agrees": "agrees",
    "differs": "differs",
    "partly_checked": "partly checked",
    "reference_failed": "R gave no result",
    "not_run": "not run",
}


class ResultRecord(Record, frozen=True, kw_only=True):
    """When, by whom and with what `results` were computed from `inputs`.

    `read_as` is what the reader found in each file, so that a release which would find otherwise can be told.
    """

    format: int
    time: str
    user: str
    versions: dict[str, str]
    inputs: Inputs
    read_as: dict[str, ReadOptions]
    results: dict[str, Any]


@dataclass(frozen=True)
class StoredResult:
    """The bytes are kept as first written, so that the hash in the audit trail holds in every later release."""

    content: bytes
    record: ResultRecord

    @classmethod
    def of(cls, inputs: Inputs, outcome: Outcome, prepared: Prepared) -> Self:
        record = ResultRecord(
            format=FORMAT,
            time=now(),
            user=operator(),
            versions=versions(),
            inputs=inputs,
            read_as={name: reading.understood for name, reading in prepared.readings.items()},
            results=msgspec.json.decode(encode_json(results_json(outcome, prepared))),
        )
        return cls(encode_json(record), record)

    @cached_property
    def sha256(self) -> str:
        return sha256(self.content)

    @property
    def likely_cause(self) -> str:
        """Why today's results may differ from these: a sentence with a space before it, or nothing."""
        if self.record.format > 1:
            return ""
        return " Some files are now read more exactly than by 0.1.0: see this one's reading notes, and the changelog."

    @property
    def verdict(self) -> str:
        """One of `VERDICT_NAMES`."""
        verification = self.record.results.get("verification")
        verdict = str(verification.get("verdict")) if isinstance(verification, dict) else ""
        return verdict if verdict in VERDICT_NAMES else "not_run"
