"""What reading a reply gives. Apart from the parser, whose patterns are slow to import."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    SUCCESS = "success"
    NO_ANSWER = "no_answer"
    NO_CONFIDENCE = "no_confidence"
    TRUNCATED = "truncated"
    LOOP = "loop"
    NOT_ATTEMPTED = "not_attempted"  # the model refused to answer, or a file's own label says so
    NO_CLASS = "no_class"  # the answer is none of the classes, and so is wrong


# There may be a graded answer, but no policy passes it on.
WITHHELD = (Status.NOT_ATTEMPTED, Status.NO_CLASS)


@dataclass(frozen=True)
class Reading:
    answer: str | None
    confidence: float | None  # from 0 to 1
    status: Status
    note: str | None = None  # why a reading is missing or doubtful
    cut_off: bool = False
    trace_end: int = 0  # offset of the first character after the reasoning trace
    answer_spans: tuple[tuple[int, int], ...] = ()  # offsets of the answer's own text in the reply
    gradable: bool = False  # there is an answer, and it does not break off
