"""The decision in words, and on one printed page."""

import re
from itertools import pairwise

import numpy as np
import pytest
from support.cells import cell, informative

from confscreen.analysis.choosing.best_signal import recommend
from confscreen.config.settings import Settings
from confscreen.report.file_names import DECISION
from confscreen.report.html.pages import write_report
from confscreen.report.tables.across_cells import Findings
from confscreen.stats.screen.criterion_validation import criterion

SETTINGS = Settings(resamples=100, splits=1)
LONG = '"><script>document.title = "run"</script>\x1b[2J' + " Wide-Model-Name" * 10


def able(model, seed=0, **more):
    """Sure of 70% of the items, and wrong on 5% of those: on 30% in one domain, and on none elsewhere."""
    rng = np.random.default_rng(seed)
    sure, hard = np.arange(1200) % 10 < 7, np.arange(1200) >= 1000
    correct = rng.random(1200) > np.where(sure, 0.3 * hard, 0.7)
    columns = {"prompt_tokens": [40] * 1200, "reply_tokens": [7] * 1200, "followup_tokens": [0] * 1200}
    columns["domain"] = [LONG if model.startswith(LONG) and h else "law" if h else "art" for h in hard]
    return cell(model, correct, np.where(sure, 0.9, 0.2), settings=SETTINGS, **columns, **more)


def weak(model, seed=0):
    return cell(model, *informative(np.random.default_rng(seed), 400, 1), settings=SETTINGS)


STUDIES = {
    "a policy": lambda: weak("small") + able("large"),
    "no threshold": lambda: weak("small"),
    "no signal": lambda: cell("flat", [0, 1] * 100, [0.95] * 200, settings=SETTINGS),
    "no answers": lambda: cell("mute", [None] * 9, [None] * 9, settings=SETTINGS),
    "cut replies": lambda: cell(
        "slow", [1] * 120 + [None] * 80, [0.95] * 200, settings=SETTINGS, cut_off=np.arange(200) >= 120
    ),
    "many models": lambda: [r for n in range(10) for r in able(f"{LONG}{n}", n, condition=LONG)],
    "many groups": lambda: [
        r
        for n in range(10)
        for r in able(f"{LONG}{n}", n, condition=f"{LONG}{n}", about={"group": {"task": f"{LONG}{n}"}})
    ],
}


@pytest.fixture(scope="module")
def briefs(tmp_path_factory):
    written = {}
    for name, study in STUDIES.items():
        results, folder = study(), tmp_path_factory.mktemp(name.replace(" ", "_"))
        findings = Findings([], [], criterion([]), [], recommend(results, SETTINGS))
        missing = [LONG] * 9 * name.startswith("many")
        write_report(results, findings, SETTINGS, folder, folder / "report.html", missing)
        written[name] = folder / "brief.html"
    return written


@pytest.mark.parametrize(
    ("name", "patterns"),
    [
        (
            "a policy",
            [
                r"^Use large: it answers (6[7-9]|7[0-3])% of questions, with at most 10% of its answers",
                r"prompt numeric\. Take the answer when the signal verbal .* is 0\.9 or more",
                r"About 47 tokens a question",
                r"clearly fails in law \(\d\d% wrong of 140 answered\)",
                r"policies/large\.json with `confscreen ask`",
            ],
        ),
        (
            "no threshold",
            [r"^small cannot yet promise at most 10% wrong", r"Next: Accept more risk: small can"],
        ),
        ("no signal", [r"^flat cannot yet promise", r"Why: .*no sound basis", "Next: "]),
        ("cut replies", ["^slow answers 60%", "Note: 80 of 200 trials were cut at the token limit"]),
        ("no answers", ["Why: No trial has both", "Next: Check that the replies"]),
        (
            "many groups",
            [
                r"^In (all|[89] of) 10 groups, the best model promises",
                "The report has 2 more",
                "This result is partial",
            ],
        ),
    ],
)
def test_the_decision_in_words(briefs, name, patterns):
    text = briefs[name].with_name(DECISION).read_text()
    assert [pattern for pattern in patterns if not re.search(pattern, text)] == [], text
    assert "\x1b" not in text


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.slow
def test_a_brief_prints_to_one_page(briefs, browser, name):
    page = browser.new_page(viewport={"width": 800, "height": 800})
    page.goto(briefs[name].as_uri())
    assert page.title() == "confscreen brief"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert not re.search(r"\b(nan|inf|None|null)\b", page.text_content("main"))
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 less its margins
    boxes = [part.bounding_box() for part in page.locator("h1, dl, img, figcaption, table, p").all()]
    assert all(above["y"] + above["height"] <= below["y"] + 1 for above, below in pairwise(boxes))
    assert all(image.bounding_box()["height"] > 100 for image in page.locator("img").all())
    page.close()
