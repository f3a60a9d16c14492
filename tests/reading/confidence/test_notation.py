"""What a written confidence is worth on each scale."""

import pytest

from confscreen.core.scales import CLASSES
from confscreen.reading.reply import parse_rating, parse_reply


@pytest.mark.parametrize("form", ["{}%", "{}/100", "{} percent"])
def test_every_whole_percentage_is_exact(form):
    for percent in range(101):
        assert parse_reply("Lima. Confidence: " + form.format(percent)).confidence == percent / 100


def test_every_class_scores_its_midpoint():
    for name, midpoint in CLASSES.items():
        assert parse_reply(f"Lima\n{name.title()}", "categorical").confidence == midpoint
        assert parse_rating(name, "categorical").confidence == midpoint


@pytest.mark.parametrize(
    ("forms", "percent", "probability", "categorical", "binary"),
    [
        (["85%", "85/100", "eighty-five percent", "80-90%", "0.85"], 0.85, 0.85, (0.85, "noted"), None),
        (["85"], 0.85, (0.85, "noted"), (0.85, "noted"), None),
        (["8"], 0.08, None, None, None),
        (["1"], None, 1, (1, "noted"), None),
        (["Likely"], None, None, 0.65, None),
        (["KEEP", "BET"], None, None, None, 1),
        (["WITHDRAW", "NO BET"], None, None, None, 0),
        (["High", "150%", "0-100", "not 100% sure"], None, None, None, None),
    ],
)
def test_what_a_value_is_worth_on_each_scale(forms, percent, probability, categorical, binary):
    for form in forms:
        scales = ("percent", "probability", "categorical", "binary")
        readings = [parse_reply(f"Lima\nConfidence: {form}", scale) for scale in scales]
        worths = [(r.confidence, "noted") if r.confidence and r.note else r.confidence for r in readings]
        assert worths == [percent, probability, categorical, binary], form
