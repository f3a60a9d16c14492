import numpy as np
import pytest
from scipy.optimize import linprog

from confscreen.stats.metrics.routing_gain import Cascade


def simulated(rng, n, strength=0.0, samples=1, unread=0.0):
    item = np.repeat(np.arange(n), samples)
    cheap = rng.random(len(item)) < rng.beta(2, 1, n)[item]
    sureness = np.round(strength * cheap + rng.normal(size=n)[item], 1)
    sureness[~cheap & (rng.random(len(item)) < unread)] = np.nan
    return Cascade(item, sureness, 1.0 * cheap, 1.0 * (rng.random(n) < 0.9)[item])


@pytest.mark.parametrize(("n", "samples"), [(40, 1), (400, 1), (100, 5)])
def test_noise_seldom_shows_a_gain_even_without_the_screen(n, samples):
    rng, shown, half = np.random.default_rng(0), 0, np.arange(n) % 2 == 0
    for _ in range(300):
        cascade = simulated(rng, n, samples=samples)
        best = cascade.on(half).best_threshold(1)
        shown += bool(best and cascade.on(~half).outcome(best[0]).gain_shown)
    assert shown / 300 <= 0.05


def test_intervals_cover_the_populations_figures():
    rng, shape = np.random.default_rng(1), {"strength": 1.0, "samples": 3, "unread": 0.1}
    truth = vars(simulated(rng, 100_000, **shape).outcome(-0.3))
    runs = [vars(simulated(rng, 200, **shape).outcome(-0.3)) for _ in range(300)]
    for name, figure in truth.items():
        assert 0.91 < np.mean([run[name].low <= figure.value <= run[name].high for run in runs]) < 0.985, name


@pytest.mark.parametrize("threshold", [-1.5, -0.5, 1.0])
def test_the_best_possible_is_the_optimum_of_a_linear_programme(threshold):
    rng = np.random.default_rng(2)
    item = np.repeat(np.arange(60), rng.integers(1, 4, 60))
    sureness, cheap = rng.normal(size=len(item)), 1.0 * (rng.random(len(item)) < 0.5)
    strong, weight = (rng.integers(4, size=60) / 3)[item], 1 / np.bincount(item)[item] / 60
    loss = linprog(weight * (cheap - strong), [weight], [weight @ (sureness < threshold)], bounds=(0, 1)).fun
    best = Cascade(item, sureness, cheap, strong).outcome(threshold).best
    assert best.value == pytest.approx(weight @ cheap - loss)
