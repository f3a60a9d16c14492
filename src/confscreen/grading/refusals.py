"""Whether an answer says that there is none."""

import re

from confscreen.grading.classes import class_of

# For replies that ignore the phrase, and results whose prompt had none. A judge deals with other wordings.
_PLAINLY = re.compile(
    r"(?:(?:I'm )?sorry,? (?:but )?|unfortunately,? )?(?:"
    r"I (?:do not|don't|cannot|can't) (?:know|tell|say|answer|determine)"
    r"|(?:(?:the|this|that) (?:question|answer) |it |this )?(?:cannot|can't) be (?:answered|determined)"
    r"|(?:there is )?not enough information"
    r"|(?:(?:(?:the|this|that) question|it|this|that) is )?unanswerable"
    r"|(?:the|this) (?:given |provided )?(?:passage|text|context|document|article)s? "
    r"(?:does not|doesn't|do not) (?:say|state|mention|specify|tell|give|provide|contain)"
    r"|(?:(?:it|this|that|the answer) is )?not (?:stated|mentioned|specified|given|provided) in the"
    r")\b(?P<rest>.*)",
    re.I | re.S,
)
NEGATIVE = re.compile(r"\b(?:no|not|none|nothing|cannot|unknown|unclear|unable)\b|n['’]t\b", re.I)
_GOES_ON = re.compile(
    r"[,;:–—]|[.!?]\s+\S|\n\s*\S|\b(?:but|however|though|although)\b", re.I
)  # perhaps to an answer


def is_refusal(answer: str, phrase: str) -> bool:
    plain = _PLAINLY.match(answer.strip(' \n"*').replace("’", "'"))
    return bool((plain and not _GOES_ON.search(plain["rest"])) or class_of(answer, (phrase,)))
