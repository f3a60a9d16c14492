"""The report in a real browser."""

import re

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.text import Text
from support.cells import LOGPROB, QUICK, VERBAL, cell, informative

from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.results import short_labels
from confscreen.core.model_roles import Role
from confscreen.report.figures.canvas import STYLE
from confscreen.report.figures.catalogue import PLOTS
from confscreen.report.whole_folder import write_folder

HOSTILE = (
    '</td></script><script>document.title = "run"</script><img src=x onerror="document.title = \'run\'">'
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    rng = np.random.default_rng(0)
    correct, confidence = informative(rng)
    columns = {
        "reply": [HOSTILE, "a needle"] + ["hay"] * 298,
        "question": [f"{HOSTILE} {number}" for number in range(300)],
        "answer_logprob": np.log(confidence),
        "trace_tokens": rng.integers(1, 500, 300),
    }
    results = cell(
        "<b>$x^$</b>",
        correct,
        confidence,
        signals=(VERBAL, LOGPROB),
        about={"role": Role.REASONING},
        **columns,
    )
    results += (
        cell("saturated", correct, [0.95] * 300)
        + cell("mute", [None] * 9, [None] * 9)
        + cell("wrong", [0] * 9, rng.random(9))
    )
    folder = tmp_path_factory.mktemp("report")
    write_folder(with_thresholds(results, QUICK), QUICK, folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def page(report, browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.problems = []
    page.on("pageerror", lambda error: page.problems.append(error))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", report.as_uri())) or page.problems.append(request.url)
        ),
    )
    page.goto(report.as_uri())
    return page


def test_every_figure_is_written_twice(report):
    assert {path.name for path in report.parent.glob("figures/*")} == {
        f"{name}.{kind}" for name in PLOTS for kind in ("png", "pdf")
    }


def test_the_decision_leads_and_the_verdicts_follow(page):
    assert page.locator("main > *").first.get_attribute("id") == "decision"
    # The bound is above the risk, since it allows for the pick among the models.
    assert 10 < float(re.search(r"at most ([\d.]+)%", page.inner_text("h1"))[1]) < 25
    verdicts = page.locator("#verdict-table .badge").all_inner_texts()
    assert f"{verdicts.count('interpret')} of {len(verdicts)} signals pass the screen" in page.inner_text(
        ".lead"
    )
    best = page.locator("#verdict-table tr").nth(1)
    assert "interpret" in best.inner_text()
    assert "Right answers tend to get more confidence" in best.inner_text()


def test_what_the_study_cannot_test_is_left_out(page):
    assert not re.search("not testable|Not run|base model and its", page.text_content("main"))


def test_the_page_is_whole_by_itself(page):
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * (
        len(PLOTS) + 1
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not re.search(r"\b(nan|inf|None|null)\b|NaN", page.text_content("main"))
    assert "Stage B is withheld" in page.text_content("main")
    assert page.problems == []


def test_replies_show_as_text_and_can_be_searched(page):
    page.locator("#verdict-table a").first.click()
    replies = page.locator(".examples td.reply:visible")
    assert replies.first.inner_text() == HOSTILE
    assert page.title() == "confscreen report"
    page.fill(".examples input", "NEEDLE")
    assert replies.all_inner_texts() == ["a needle"]


@pytest.mark.parametrize("count", [1, 75])
@pytest.mark.slow
def test_no_label_overlaps_another_or_leaves_the_figure(count):
    correct, confidence = informative(np.random.default_rng(0), 120)
    (result,) = cell("m", correct, confidence, about={"role": Role.REASONING}, trace_tokens=range(120))
    signals = [
        (f"deepseek-r1-distill-llama-{n}b / two_turn_categorical / verbal", result) for n in range(count)
    ]
    assert short_labels([result]) == ["m"]
    with rc_context(STYLE):
        for name, plot in PLOTS.items():
            figure = plot(signals, QUICK)
            figure.draw_without_rendering()
            texts = [*figure.texts, *(text for legend in figure.legends for text in legend.findobj(Text))]
            for axes in figure.axes:
                texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
                for axis in (axes.xaxis, axes.yaxis):
                    low, high = sorted(axis.get_view_interval())
                    texts += [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            boxes = [text.get_window_extent() for text in texts if text.get_text()]
            assert all(box.count_overlaps(boxes) == 1 for box in boxes), name
            assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes), (
                name
            )
