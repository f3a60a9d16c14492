"""Stands in for the reply reader. It knows replies of the form "answer. 90%"."""

import re

from confscreen.study.results import ReadReplies
from confscreen.study.scales import Scale


def read_replies(rows, scale):
    readings = []
    for row in rows:
        answer, stated = row.text.split(".")[0] or None, re.search(r"(\d+)%", row.text)
        status = "no_answer" if not answer else "success" if stated else "no_confidence"
        readings.append(
            {
                "answer": answer,
                "status": status,
                "correct": answer in row.aliases if answer and row.aliases else None,
                "matched_alias": answer if answer in row.aliases else None,
                "confidence": int(stated[1]) / 100 if stated else None,
                "cut_off": False,
                "note": None if status == "success" else f"reader: {status}",
            }
        )
    return ReadReplies({key: [r[key] for r in readings] for key in readings[0]}, scale or Scale.PERCENT)
