"""How often a promise is false, from a file or a study to a saved policy's decisions on new rows.

Only Stage B is left out, which no threshold depends on. Each run draws a new file from one population.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from scipy.stats import binom

import confscreen
from confscreen.analysis.cell_statistics import Gated, bootstrap_cell, screen_cell
from confscreen.analysis.choosing.best_model import hold_contests
from confscreen.analysis.choosing.best_signal import recommend
from confscreen.analysis.fitted_signals import fit_cell
from confscreen.analysis.look_record import LookRecord
from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.results import SignalResult
from confscreen.api.loading import load_trials
from confscreen.config.probes import Probe
from confscreen.config.settings import Settings
from confscreen.core.cells import Cell
from confscreen.core.replies import Content, ItemReplies, Reply
from confscreen.ingest.items.loading import load_items
from confscreen.ingest.replies.to_trials import Asked, read_cell
from confscreen.policy.from_study import write_policies

SETTINGS = Settings(resamples=100)
NEW_ROWS = 200_000
CONTINUOUS = [(0.35, 1.6), (0.6, 1.6), (0.8, 1.2), (0.85, 0.9), (0.7, 1.3)]  # accuracy and d′
ATLAS = Path(__file__).resolve().parents[2] / "shared/data/atlas/trials.csv"


def answers(n, rng, shift=0.0, slope=1.3):
    """The error rate climbs slowly past 10%, so that a little luck gives a false promise."""
    known, other = rng.normal(size=(2, n))
    chance = expit(1.7 + slope * (0.8 * known + 0.6 * other) + shift)
    frame = pd.DataFrame({"confidence": expit(known).round(4), "chance": chance, "other": 9 - other})
    return frame.assign(correct=rng.random(n) < chance)


def with_passages(passages, each):
    def draw(n, rng):
        passage = np.arange(n) // each
        frame = answers(n, rng, shift=0.4 + rng.normal(size=passage.max() + 1)[passage])
        return frame.assign(context=[f"Passage {number}" for number in passage])

    return draw, passages * each


def samples(n, rng):
    """One to ten samples an item, mostly alike."""
    item = np.repeat(np.arange(n), rng.integers(1, 11, n))[:n]
    frame = answers(n, rng).iloc[item]
    luck = ndtr(0.95 * rng.normal(size=n)[item] + np.sqrt(1 - 0.95**2) * rng.normal(size=n))
    return frame.assign(item_id=item, correct=luck < frame.chance)


def blanks(n, rng):
    """Half of the wrong answers have no label."""
    frame = answers(n, rng)
    return frame.assign(correct=frame.correct.astype(object).mask(~frame.correct & (rng.random(n) < 0.5)))


def sampled_labels(n, rng):
    frame = answers(n, rng)
    return frame.assign(correct=frame.correct.astype(object).mask(rng.random(n) < 0.7))


def ties(n, rng):
    frame = answers(n, rng)
    return frame.assign(confidence=(frame.confidence * 5).round() / 5)


def fitted(n, rng):
    return answers(n, rng).assign(entropy=lambda frame: frame.other)


def flat(n, rng):
    """Every threshold is just too risky."""
    return answers(n, rng).assign(chance=0.899, correct=rng.random(n) < 0.899)


def popular(rng):
    """Traffic of 5,000 questions by Zipf's law. The popular ones are harder, and each has one answer."""
    rank = np.arange(1, 5_001)
    questions = answers(len(rank), rng, shift=np.where(rank <= 50, -0.7, 0.5))
    questions = questions.assign(chance=questions.correct, question=[f"What is fact {n}?" for n in rank])
    shares = rank**-0.8 / (rank**-0.8).sum()
    return lambda n: questions.iloc[rng.choice(len(rank), n, p=shares)]


def from_file(frame, folder, **options):
    frame.drop(columns=["chance", "other"]).to_csv(folder / "results.csv", index=False)
    return load_trials(folder / "results.csv", options)


def from_study(frame, folder, n):
    """The rows are an items file, of which `n` questions are asked."""
    frame[["question"]].assign(aliases="Lima").to_csv(folder / "items.csv", index=False)
    items, known = (
        load_items(folder / "items.csv", n=n),
        frame.drop_duplicates("question").set_index("question"),
    )
    rows = known.loc[[item.question for item in items]].itertuples()
    texts = (f"{'Lima' if row.correct else 'Oslo'}\nConfidence: {100 * row.confidence:.2f}%" for row in rows)
    replies = [ItemReplies(item.id, Reply(text, "stop")) for item, text in zip(items, texts, strict=True)]
    return [read_cell(Cell("m", "numeric", ()), Asked(Probe(), [Content.STATEMENT], "exact"), items, replies)]


def best_policy(cells, folder):
    """That of the model which the brief names, with the risk that the brief states for it."""
    record, results = LookRecord(folder / "looks.json"), []
    for cell in cells:
        trials, fit = fit_cell(cell, SETTINGS.seed, record.fitted_on(SETTINGS.seed, len(cell.table)))
        screens = screen_cell(trials, bootstrap_cell(trials, SETTINGS), SETTINGS)
        for signal in trials.cell.signals:
            screen = screens[signal.name]
            results.append(
                SignalResult(trials, signal, screen, Gated(screen.verdict == "stop", None), fit=fit)
            )
    results = with_thresholds(results, SETTINGS, record)
    advice = recommend(results, SETTINGS)
    (contest,) = hold_contests(results, advice, SETTINGS)
    own = [result for result in results if result.cell.model == contest.best.advice.model]
    write_policies(own, [contest.best.advice], SETTINGS, folder)
    risk = contest.risk_of(contest.best.promise) if contest.best.promise else SETTINGS.risk
    return folder / contest.best.advice.policy, risk


def outcome(path, risk, new):
    """Whether the asked promise is false, whether any of the menu's is, and the true coverage."""

    def answered(policy):
        signal = policy.saved.signal
        columns = {"confidence": new.confidence.to_numpy(), "entropy": new.other.to_numpy()}
        kept = policy.answers(policy.combine(columns) if policy.saved.fit else columns[signal.column])
        first = {name: values[0] for name, values in columns.items()}
        assert policy.decide(first if policy.saved.fit else first[signal.column]).abstain != kept[0]
        return kept

    def is_false(policy, risk):
        return answered(policy).any() and 1 - new.chance[answered(policy)].mean() > risk

    asked = confscreen.Policy.load(path)
    others = (confscreen.Policy.load(path, risk=offer.risk) for offer in asked.menu if risk == asked.risk)
    false = is_false(asked, risk)
    return false, false or any(is_false(other, other.risk) for other in others), answered(asked).mean()


def plain(draw, n, **options):
    def runs(rng, folder):
        new = draw(NEW_ROWS, rng)
        while True:
            place = folder()
            yield outcome(*best_policy(from_file(draw(n, rng), place, **options), place), new)

    return runs


def of_popular(make):
    def runs(rng, folder):
        while True:
            traffic, place = popular(rng), folder()
            yield outcome(*best_policy(make(traffic(4_000), place), place), traffic(NEW_ROWS // 4))

    return runs


def rivals(rng, folder):
    new = answers(NEW_ROWS, rng)
    while True:
        frame, place = (
            pd.concat(answers(600, rng).assign(model=f"m{n}", id=range(600)) for n in range(30)),
            folder(),
        )
        yield outcome(*best_policy(from_file(frame, place), place), new)


def looks(draw):
    """A run is false if any of its ten looks is."""

    def runs(rng, folder):
        new = draw(NEW_ROWS, rng)
        while True:
            frame, place = draw(3_000, rng), folder()
            seen = [
                outcome(*best_policy(from_file(frame[:n], place), place), new) for n in range(300, 3_001, 300)
            ]
            yield any(own[0] for own in seen), any(own[1] for own in seen), seen[-1][2]

    return runs


@dataclass(frozen=True)
class Kind:
    runs: Callable[..., Iterator[tuple[bool, bool, float]]]
    cost: int = 1  # it gets so many times fewer runs


KINDS = {
    "independent": Kind(plain(answers, 1_500)),
    "just over the risk": Kind(plain(flat, 1_500)),
    "popular questions": Kind(of_popular(from_file)),
    "popular questions, study": Kind(of_popular(lambda frame, place: from_study(frame, place, 1_000)), 2),
    "20 passages": Kind(plain(*with_passages(20, 50))),
    "100 passages": Kind(plain(*with_passages(100, 20))),
    "samples": Kind(plain(samples, 4_000)),
    "blank labels": Kind(plain(blanks, 1_500)),
    "random labels": Kind(plain(sampled_labels, 4_000, unlabelled="random")),
    "ties": Kind(plain(ties, 1_500)),
    "fitted": Kind(plain(fitted, 1_500)),
    "30 rivals": Kind(rivals, 4),
    "ten looks": Kind(looks(answers), 2),
    "ten looks, just over": Kind(looks(flat), 2),
    "ten looks, fitted": Kind(looks(fitted), 4),
}


def simulate(name, runs, seed=0):
    with TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in range(runs))

        def folder():
            (place := next(folders)).mkdir()
            return place

        outcomes = KINDS[name].runs(np.random.default_rng(seed), folder)
        return np.array([next(outcomes) for _ in range(runs)], dtype=float)


def is_too_often(false):
    return binom.sf(false.sum() - 1, len(false), SETTINGS.delta) < 0.01


def coverage_for_labels(rng):
    """Mean true coverage at a first look, counting 0 where there is no threshold."""
    print("| Population | Risk | Labels | Coverage | False |")
    models = pd.read_csv(ATLAS).dropna(subset="confidence").groupby("model") if ATLAS.exists() else []

    def of_atlas(risk, n):
        for _, rows in models:
            correct, confidence = rows.is_correct.to_numpy(bool), rows.confidence.to_numpy()
            for drawn in rng.integers(len(rows), size=(24, n)):
                cut = confscreen.abstention(
                    correct[drawn], confidence[drawn], risk, scale="percent"
                ).threshold
                kept = confidence >= (np.inf if cut is None else cut)
                yield kept.mean(), (kept & ~correct).mean()

    def of_continuous(risk, n):
        for accuracy, separation in CONTINUOUS * 160:
            correct = rng.random(n) < accuracy
            cut = confscreen.abstention(
                correct, rng.normal(size=n) + separation * correct, risk, scale="score"
            ).threshold
            cut = np.inf if cut is None else cut
            yield accuracy * ndtr(separation - cut) + (wrong := (1 - accuracy) * ndtr(-cut)), wrong

    rows = [("Atlas", of_atlas, risk, n) for risk, n in [(0.1, 200), (0.05, 400), (0.05, 800)] if models]
    rows += [("Continuous", of_continuous, 0.1, n) for n in (400, 800, 1_600)]
    rows += [("Continuous", of_continuous, 0.05, n) for n in (400, 1_600)]
    means = []
    for name, draws, risk, n in rows:
        coverage, wrong = np.array(list(draws(risk, n))).T
        means.append(coverage.mean())
        print(
            f"| {name} | {risk:.0%} | {n:,} | {means[-1]:.3f} | {np.mean(wrong > risk * coverage):.1%} |",
            flush=True,
        )
    print(f"Mean coverage: {np.mean(means):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*KINDS, "coverage"], action="append")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options, missed = parser.parse_args(), []
    print("| Kind | Runs | False | Any offer false | Coverage |")
    for name in (name for name in KINDS if name in (options.only or KINDS)):
        seen = simulate(name, options.runs // KINDS[name].cost, options.seed)
        print(
            f"| {name} | {len(seen)} | {' | '.join(f'{share:.1%}' for share in seen.mean(axis=0))} |",
            flush=True,
        )
        if is_too_often(seen[:, 1]):
            missed.append(name)
    if "coverage" in (options.only or ["coverage"]):
        coverage_for_labels(np.random.default_rng(options.seed))
    if missed:
        sys.exit(f"The promise is false too often: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
