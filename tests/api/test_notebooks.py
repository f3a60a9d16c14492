import dataclasses
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure

import confscreen
from confscreen.cli.main import main
from confscreen.config.bundled_files import ROOT

FILE = ROOT / "resources/example_trials.csv"
FRAME = pd.read_csv(FILE)
ONE = FRAME.query("model == 'simulated-discerning'")


def test_a_frame_and_a_path_give_the_commands_table(capsys, tmp_path):
    frame, file = FRAME.assign(domain=["law", "art"] * (len(FRAME) // 2)), tmp_path / "r.csv"
    frame.to_csv(file, index=False)
    assert main(["screen", str(file), "--by=domain", "--risk=0.3", "--resamples=100", "--format=csv"]) == 0
    expected = pd.read_csv(io.StringIO(capsys.readouterr().out)).drop(columns=["source", "command"])
    for data, by in ((frame, ["model", "domain"]), (file, "domain")):
        table = confscreen.screen_table(data, by=by, risk=0.3, resamples=100)
        pd.testing.assert_frame_equal(table.drop(columns=["source", "command"]), expected, check_dtype=False)


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.set_index(["model", "item_id"]),
        lambda f: f.astype({"model": "category", "correct": object}),
        lambda f: f.assign(confidence=(f.confidence / 100).astype("float32")),
        lambda f: f.assign(confidence=(f.confidence / 100).astype("Float32")),
        lambda f: f.assign(when=pd.Timestamp(0), vector=[np.ones(2)] * len(f)).rename(columns={"when": 7}),
    ],
)
def test_how_a_frame_stores_its_columns_changes_nothing(change):
    frame = FRAME.assign(confidence=FRAME.confidence.mask(FRAME.index == 3))
    columns = ["model", "n", "n_total", "verdict", "auroc2", "a", "ceiling_rate", "ece"]
    plain, changed = (confscreen.screen_table(f, resamples=100)[columns] for f in (frame, change(frame)))
    pd.testing.assert_frame_equal(changed, plain)


@pytest.mark.parametrize(
    ("data", "options", "said"),
    [
        (FRAME, {"confidense": "x"}, "Did you mean 'confidence'"),
        (FRAME, {"by": "topic"}, "no column 'topic'"),
        (FRAME, {"risk": 5}, "risk: "),
        (FRAME, {"repeats": "some"}, "repeats: "),
        (FRAME[:0], {}, "is empty"),
        (FRAME.confidence, {}, "Cannot read a Series"),
        (pd.concat([FRAME, FRAME.correct], axis=1), {}, "several columns named correct"),
    ],
)
def test_bad_input_is_named(data, options, said):
    with pytest.raises(confscreen.UserError, match=said):
        confscreen.screen_table(data, **options)


@pytest.mark.parametrize("function", [confscreen.screen, confscreen.stage_b, confscreen.abstention])
@pytest.mark.parametrize("confidence", [ONE.confidence, [90] * len(ONE)])
def test_a_result_has_a_short_repr_and_a_table_and_stays_plain_data(function, confidence):
    result = function(ONE.correct, confidence)
    assert len(repr(result)) < 160
    assert len(BeautifulSoup(result._repr_html_(), "html.parser").find_all("tr")) > 5
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert list(vars(result)) == list(dataclasses.asdict(result))


def test_plots_are_figures_of_the_results_and_names_stay_text():
    name = r"<img src=x> $\oops$"
    routing = confscreen.route(FRAME.replace("simulated-discerning", name), name, FRAME.model.iloc[-1])
    page = BeautifulSoup(routing._repr_html_(), "html.parser")
    assert name in page.text and not page.img
    metrics = confscreen.stage_b(ONE.correct, ONE.confidence)
    figures = [
        routing.plot(),
        confscreen.screen(ONE.correct, ONE.confidence).plot(),
        metrics.plot("reliability"),
    ]
    for figure in figures:
        assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")
    assert tuple(metrics.plot().axes[0].lines[-1].get_ydata()) == metrics.risk_coverage.risk
    with pytest.raises(confscreen.UserError, match="verdict is stop"):
        confscreen.stage_b(ONE.correct, [90] * len(ONE)).plot()
