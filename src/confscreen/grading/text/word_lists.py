"""The English word lists that grading uses."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("a an the")
PREPOSITIONS = _set(
    "about after as at before between by during for from in into near of on over to under with"
)
FUNCTION_WORDS = (
    (ARTICLES - {"a"})  # an "a" that is no article is a letter
    | PREPOSITIONS
    | _set(
        "and or but so if then than because also not no nor yes am is are was were be been being has have "
        "had do does did can could would should i me my we us our you your he him his she her it its they "
        "them their this that these those there who whom whose which what when where why how"
    )
)
# Words that frame an answer and are no part of it.
FRAMING = _set(
    "answer called known named name think believe probably likely maybe perhaps approximately around "
    "roughly located found only just exactly total"
)
NEGATIONS = _set("not never neither nor than unlike instead except")
# Only those that are never part of a name, unlike the "Duke" of "Duke University".
TITLES = _set("sir dame president professor prof dr mr mrs ms")
# What kind of thing a name stands for: "Pacific" is the "Pacific Ocean".
KINDS = _set(
    "river ocean sea lake mount mountain island isle desert county province republic empire dynasty strait "
    "canal language company corporation inc ltd fc award university college city"
)
# These turn one name into another: "York" is not "New York".
QUALIFIERS = _set("new north south east west vice deputy")
_MONTHS = "january february march april may june july august september october november december"
MONTHS = tuple(_MONTHS.split())
TRUTH = {"yes": True, "true": True, "no": False, "false": False}
_SHORT = (
    "sept:september st:saint mt:mount bce:bc ce:ad km:kilometre cm:centimetre mm:millimetre kg:kilogram "
    "ft:foot feet:foot lb:pound lbs:pound oz:ounce hrs:hour mi:mile %:percent &:and °:degree twice:2"
)
SHORT_FORMS = {month[:3]: month for month in MONTHS} | dict(pair.split(":") for pair in _SHORT.split())
UNITS = _set(
    "metre kilometre centimetre millimetre mile yard foot inch gram kilogram pound ounce stone ton tonne "
    "litre pint gallon minute hour day week month year century percent degree dollar euro celsius "
    "fahrenheit bc ad"
)
