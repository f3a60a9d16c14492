"""The LaTeX around an answer: boxes, braces and display blocks."""

import re

BOX = r"\\(?:boxed|fbox|framebox|bbox)(?:\[[^\]]{1,40}\])? ?\{"
TEXT_COMMAND = r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf)|mbox)"
_ROWS = r"\{(?:align(?:ed)?|gather(?:ed)?|equation|eqnarray|split)\*?\}"
# What only sets a formula out
LAYOUT = rf"\\(?:begin|end){_ROWS}|\\(?:displaystyle|q?quad|[Ll]arge)\b|(?<!\\)\\[()\[\]]"
_SPACE = rf"(?:{LAYOUT}|{TEXT_COMMAND}|\\[ ,;]|[ $]){{0,20}}+"
# From the end of one box into the next, where the two are one answer: "} and x = \boxed{"
BETWEEN_BOXES = re.compile(
    rf"\}}{_SPACE}(?:,|,?{_SPACE}\{{? ?(?P<word>and|or) ?\}}?){_SPACE}(?:\w ?= ?)?{BOX}"
)
_BLOCK = re.compile(
    "|".join(
        rf"{opens}\s*+(?:\\\\|(?!{opens}|{closes}|\n *\n).)++\s*+(?:({closes})|\Z)"
        for opens, closes in ((r"\$\$", r"\$\$"), (r"\\\[", r"\\\]"), (rf"\\begin{_ROWS}", rf"\\end{_ROWS}"))
    ),
    re.S,
)
_LEADS_IN = re.compile(r"\b(?:is|are|be|equals|(?:equal|simplifies) to|given by):?\s++(?=\$\$|\\\[|\\begin)")
_INLINE = re.compile(r"\\\((?:(?!\\[()]).)++\\\)|\$[-–<>|][^$\n]{0,200}\$")
_BREAKS = re.compile(r"\n|\$\$|(?<!\\)&|(?P<row>\\\\(?=[\s&\[]))")


def blocks_in_line(text: str, truncated: bool) -> str:
    """Each display block as one line, after any words that lead in to it. Offsets stay as they were."""

    def in_line(block: re.Match[str]) -> str:
        if not (block.lastindex or truncated):  # it is not closed
            return block[0]
        # After spaces, a ">" that opens the block would pass for Markdown.
        return _BREAKS.sub(lambda mark: ", " if mark["row"] else "\t" * len(mark[0]), block[0])

    if "$$" not in text and "\\" not in text:
        return text
    return _BLOCK.sub(in_line, _LEADS_IN.sub(lambda words: words[0].replace("\n", " "), text))


def formula_spans(text: str) -> list[tuple[int, int]]:
    """Of boxes, display blocks and inline formulas, in order. One may lie within another."""
    if "$" not in text and "\\" not in text:
        return []
    braces = closing_braces(text) if "box" in text else {}
    boxes = [(box.end(), braces.get(box.end() - 1, len(text))) for box in re.finditer(BOX, text)]
    blocks = [block.span() for block in _BLOCK.finditer(text) if block.lastindex]
    return sorted([*boxes, *blocks, *(formula.span() for formula in _INLINE.finditer(text))])


def closing_braces(text: str) -> dict[int, int]:
    """By the offset of each opening brace, that of its partner."""
    unclosed, pairs = [], {}
    for brace in re.finditer(r"\\.|[{}]", text):
        if brace[0] == "{":
            unclosed.append(brace.start())
        elif brace[0] == "}" and unclosed:
            pairs[unclosed.pop()] = brace.start()
    return pairs


def without_layout(formula: str) -> str:
    """On one line, with commas between aligned rows, unless a row goes on from the one above."""
    if not re.search(rf"{LAYOUT}|\S\s*\$\$|\\\\\s|&\s?=", formula):
        return formula
    formula = re.sub(rf"{LAYOUT}|\$\$", " ", formula)
    if "\\begin" not in formula:  # a matrix keeps its rows
        formula = re.sub(r"\\\\(?:\[\w+\])?(?=[\s&]*+(?:=|\\approx))|(?<!\\)&", "", formula)
        formula = re.sub(r"[ ,]?\\\\(?:\[\w+\])?", ",", formula)
    return " ".join(formula.split())
