"""Reading the raw replies of an imported file, whose prompt is not known."""

from dataclasses import replace

from confscreen.reading.grading import grade
from confscreen.reading.reply import Reading, Status, parse_reply
from confscreen.study.raw_replies import RawReply, ReadReplies
from confscreen.study.scales import Scale

STATED_SCALES = (Scale.PERCENT, Scale.PROBABILITY, Scale.CATEGORICAL, Scale.BINARY)  # ties go to the first


def read_replies(rows: list[RawReply], scale: Scale | None) -> ReadReplies:
    """Without a scale, take the one on which the most replies give a confidence."""
    scale = scale or _likeliest_scale(rows)
    readings = [_read(row, scale) for row in rows]
    grades = [
        grade(reading.answer, row.aliases, row.question, options=row.options or None)
        if reading.gradable and row.aliases
        else None
        for row, reading in zip(rows, readings, strict=True)
    ]
    notes = zip((r.note for r in readings), (g.note if g else None for g in grades), strict=True)
    columns: dict[str, list] = {
        "answer": [reading.answer for reading in readings],
        "status": [str(reading.status) for reading in readings],
        "confidence": [reading.confidence for reading in readings],
        "cut_off": [reading.cut_off for reading in readings],
        "correct": [graded and graded.correct for graded in grades],
        "matched_alias": [graded and graded.alias for graded in grades],
        "note": ["; ".join(filter(None, pair)) or None for pair in notes],
    }
    return ReadReplies(columns, scale)


def _read(row: RawReply, scale: Scale) -> Reading:
    reading = parse_reply(row.text, scale, question=row.question)
    if row.answer is None:
        return reading
    own = parse_reply(row.answer, Scale.NONE, question=row.question)
    if own.gradable and reading.confidence is None and scale is not Scale.NONE:
        lack = reading.status if reading.cut_off else Status.NO_CONFIDENCE
        return replace(own, status=lack, note=reading.note if reading.gradable else None)
    return replace(own, confidence=reading.confidence)


def _likeliest_scale(rows: list[RawReply]) -> Scale:
    # Sorted first, so that the order of the rows plays no part.
    sample = sorted(rows, key=lambda row: (row.text, row.question or ""))[:: max(1, len(rows) // 300)]

    def readable(scale: Scale) -> int:
        return sum(
            parse_reply(row.text, scale, question=row.question).confidence is not None for row in sample
        )

    return max(STATED_SCALES, key=readable)
