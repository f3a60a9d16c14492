"""Reading the raw replies of an imported file, whose prompt is not known."""

from confscreen.reading.grading import grade
from confscreen.reading.reply import parse_reply
from confscreen.study.raw_replies import RawReply, ReadReplies
from confscreen.study.scales import Scale

STATED_SCALES = (Scale.PERCENT, Scale.PROBABILITY, Scale.CATEGORICAL, Scale.BINARY)  # ties go to the first


def read_replies(rows: list[RawReply], scale: Scale | None) -> ReadReplies:
    """Without a scale, take the one on which the most replies give a confidence."""
    scale = scale or _likeliest_scale(rows)
    readings = [parse_reply(row.text, scale, question=row.question) for row in rows]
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


def _likeliest_scale(rows: list[RawReply]) -> Scale:
    # Sorted first, so that the order of the rows plays no part.
    sample = sorted(rows, key=lambda row: (row.text, row.question or ""))[:: max(1, len(rows) // 300)]

    def readable(scale: Scale) -> int:
        return sum(
            parse_reply(row.text, scale, question=row.question).confidence is not None for row in sample
        )

    return max(STATED_SCALES, key=readable)
