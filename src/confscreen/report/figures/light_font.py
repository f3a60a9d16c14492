"""Matplotlib's font, cut down to what labels usually hold.

A PDF embeds a subset of its font. Taking one from the whole font costs more than drawing the figure.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from matplotlib.font_manager import FontEntry, findfont, fontManager

WHOLE, LIGHT = "DejaVu Sans", "confscreen Sans"
CHARACTERS = [*range(0x20, 0x100), *map(ord, "−–—′…≤≥")]
_kept: list[TemporaryDirectory] = []  # until the process ends


@cache
def font_families() -> list[str]:
    """For `font.family`. Any other character comes from the whole font."""
    options = subset.Options(hinting=False, notdef_outline=True, ignore_missing_glyphs=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    font, cutter = subset.load_font(findfont(WHOLE), options), subset.Subsetter(options)
    cutter.populate(unicodes=CHARACTERS)
    cutter.subset(font)
    _kept.append(folder := TemporaryDirectory(prefix="confscreen-"))
    font.save(path := Path(folder.name, "light.ttf"))
    fontManager.ttflist.append(FontEntry(str(path), name=LIGHT, size="scalable"))
    return [LIGHT, WHOLE]
