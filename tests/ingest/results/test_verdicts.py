import numpy as np
import pytest
from support.results import answers, column, load_as, offered

from confscreen.errors import UserError

FRAME, TRUTH = answers()
BY_RULES = (FRAME.prediction == FRAME.gold).tolist()


def labelled(right, wrong):
    return np.where(TRUTH, right, wrong)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("judge_label", 1, 0),
        ("verdict", "WAHR", "FALSCH"),
        ("is_wrong", 0, 1),
        ("label", "Correct", "Incorrect"),
        ("responseCorrect", True, False),
    ],
)
def test_a_verdict_under_a_plain_name_is_used_and_named(tmp_path, name, right, wrong):
    flag = np.random.default_rng(1).random(len(FRAME)) < 0.5
    (trials,) = load_as(tmp_path, FRAME.assign(is_hard=flag, **{name: labelled(right, wrong)}))
    assert column(trials, "correct") == TRUTH.tolist()
    assert set(column(trials, "decided_by")) == {"file"}
    assert f"correctness from {name}" in trials.cell.source


@pytest.mark.parametrize("seed", range(5))
def test_groups_and_flags_are_not_verdicts(tmp_path, seed):
    draw = np.random.default_rng(seed + 1).random((4, len(FRAME)))
    others = {"cached": draw[0] < 0.1, "format_correct": draw[1] < 0.7, "arm": (draw[2] < 0.5) * 1}
    (trials,) = load_as(tmp_path, FRAME.assign(grade=3 + (draw[3] * 3).astype(int), ok=True, **others))
    assert column(trials, "correct") == BY_RULES
    assert "correctness from grading prediction against gold" in trials.cell.source


@pytest.mark.parametrize(
    ("name", "right", "wrong", "options"),
    [
        ("hallucinated", False, True, "--wrong hallucinated"),
        ("gpt4_says", "Yes", "no", "--correct gpt4_says"),
        ("note", "good", "bad", "--correct note --verdicts good,bad"),
        ("check", "same", "not same", "--correct check --verdicts 'same,not same'"),
        ("points", 2, 1, "--correct points --verdicts 2,1"),
        ("rating", "A", "B", "--correct rating --verdicts A,B,C"),
        ("value", "C", "I", "--correct value --verdicts C,I"),
    ],
)
def test_any_other_verdict_is_asked_about(tmp_path, name, right, wrong, options):
    frame = FRAME.assign(**{name: labelled(right, wrong)})
    readings = offered(tmp_path, frame)
    assert column(readings[options][0], "correct") == TRUTH.tolist()
    assert column(readings["--answer prediction --gold gold"][0], "correct") == BY_RULES
    assert column(load_as(tmp_path, frame, grading="exact")[0], "correct") == BY_RULES


@pytest.mark.parametrize(
    "values",
    [
        labelled("Correct. It is the same bone.", "Incorrect, since it is another."),
        [f"Plate {i} was compared. Verdict: {v}" for i, v in enumerate(labelled("CORRECT", "INCORRECT"))],
        np.where(np.arange(len(TRUTH)) % 15, labelled("correct", "incorrect"), "partial"),
        TRUTH | (np.arange(len(TRUTH)) % 4 > 0),
    ],
    ids=["reasons after", "reasons before", "partial credit", "lenient"],
)
def test_what_may_be_a_verdict_is_never_passed_over(tmp_path, values):
    with pytest.raises(UserError, match="review may say"):
        load_as(tmp_path, FRAME.assign(review=values))


def test_a_copy_of_yes_or_no_answers_is_not_taken_for_their_verdict(tmp_path):
    gold = np.arange(len(FRAME)) % 30 > 1
    said = gold == (np.arange(len(FRAME)) % 7 > 0)
    words = {"gold": np.where(gold, "yes", "no"), "prediction": np.where(said, "yes", "no")}
    try:
        (trials,) = load_as(tmp_path, FRAME.assign(said=said, **words))
    except UserError as error:
        assert "said may say" in str(error)
    else:
        assert column(trials, "correct") == (gold == said).tolist()


def test_a_label_may_be_the_verdict_and_not_the_gold_answer(tmp_path):
    beside_gold = FRAME.rename(columns={"gold": "answer"}).assign(label=labelled(1, 0))
    alone = FRAME.drop(columns="gold").assign(label=labelled("correct", "wrong"))
    assert column(load_as(tmp_path, alone)[0], "correct") == TRUTH.tolist()
    assert "--correct label --gold answer" in offered(tmp_path, beside_gold)
    assert "--correct label" in offered(tmp_path, alone.assign(label=labelled(1, 0)))


@pytest.mark.parametrize(
    ("said", "gold"),
    [("verdict", "label"), ("verdict", "ground_truth"), ("predicted_grade", "grade"), ("answer", "correct")],
)
def test_a_verdicts_name_on_one_of_two_like_columns_is_asked_about(tmp_path, said, gold):
    truth = np.arange(len(TRUTH)) % 2 == 0
    frame = FRAME[["confidence"]].assign(**{gold: truth, said: truth == TRUTH})
    assert column(offered(tmp_path, frame)[f"--answer {said} --gold {gold}"][0], "correct") == TRUTH.tolist()


def test_naming_answers_and_gold_answers_grades_them(tmp_path):
    (trials,) = load_as(tmp_path, FRAME.assign(correct=TRUTH), answer="prediction", gold="gold")
    assert column(trials, "correct") == BY_RULES


def test_a_file_too_small_to_check_is_asked_about(tmp_path):
    with pytest.raises(UserError, match="--correct ok"):
        load_as(tmp_path, FRAME.assign(ok=TRUTH)[:8])


def test_without_answers_only_a_plain_name_will_do(tmp_path):
    bare = FRAME[["confidence"]]
    assert column(load_as(tmp_path, bare.assign(judge_correct=TRUTH))[0], "correct") == TRUTH.tolist()
    for name in ("format_correct", "is_english", "correct_label"):
        with pytest.raises(UserError, match=f"--correct {name}"):
            load_as(tmp_path, bare.assign(**{name: TRUTH}))


def test_a_usual_name_does_not_win_against_the_answers(tmp_path):
    frame = FRAME.assign(exact_match=np.arange(len(FRAME)) % 2)
    with pytest.raises(UserError, match="exact_match may say"):
        load_as(tmp_path, frame)
    assert "--correct judge" in offered(tmp_path, frame.assign(judge=TRUTH))


def test_two_verdicts_that_differ_need_a_choice(tmp_path):
    assert list(offered(tmp_path, FRAME.assign(em=BY_RULES, judge=TRUTH))) == [
        "--correct em",
        "--correct judge",
    ]


def test_naming_a_grader_sets_even_a_plain_verdict_aside(tmp_path):
    frame = FRAME.assign(correct=TRUTH)
    assert column(load_as(tmp_path, frame, grading="exact")[0], "correct") == BY_RULES
    for options, message in (({"correct": "correct"}, "one of --correct"), ({"grading": "x"}, "Unknown")):
        with pytest.raises(UserError, match=message):
            load_as(tmp_path, frame, **{"grading": "exact"} | options)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (("CORRECT", "INCORRECT", "NOT_ATTEMPTED"), {}),
        (("true", "false", "Abstained"), {}),
        (("A", "B", "C"), {"correct": "grade"}),
        (("1", "-1", "0"), {"correct": "grade", "verdicts": "1,-1,0"}),
    ],
)
def test_not_attempted_is_counted_apart(tmp_path, labels, options):
    skipped = ~TRUTH & (np.arange(len(TRUTH)) % 3 == 0)
    frame = FRAME.assign(grade=np.where(skipped, labels[2], labelled(*labels[:2])))
    (trials,) = load_as(tmp_path, frame, **options)
    assert column(trials, "status") == np.where(skipped, "not_attempted", "success").tolist()
    assert column(trials, "correct") == np.where(skipped, None, TRUTH).tolist()
    if options:
        with pytest.raises(UserError, match="--correct grade"):
            load_as(tmp_path, frame)


def test_not_attempted_may_be_a_column_of_its_own(tmp_path):
    (trials,) = load_as(tmp_path, "is_correct,is_not_attempted,confidence\n1,0,90\n0,0,40\n0,1,0\n")
    assert column(trials, "status") == ["success", "success", "not_attempted"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("review", [f"Answer {i} is {v}." for i, v in enumerate(labelled("correct", "not correct"))]),
        ("review", [f"reasoning: plate {i}\ncorrect: {v}" for i, v in enumerate(labelled("yes", "no"))]),
        ("review", [f'{{"correct": {v}, "why": {i}}}' for i, v in enumerate(labelled("true", "false"))]),
        ("tick", labelled("x", "")),
        ("error", labelled("", "1")),
        ("llm_score", TRUTH * 0.6 + np.arange(len(TRUTH)) % 4 / 10),
        ("judge_response", [f"Die Antwort {i} {v}." for i, v in enumerate(labelled("stimmt", "irrt"))]),
    ],
)
def test_a_verdict_in_prose_marks_or_scores_is_asked_about(tmp_path, name, values):
    with pytest.raises(UserError, match=f"(?s){name} may say.*--gold gold"):
        load_as(tmp_path, FRAME.assign(**{name: values}))


def test_scores_and_marks_that_are_no_verdicts_are_passed_over(tmp_path):
    draw = np.random.default_rng(3).random(len(FRAME))
    others = {"score": draw, "rouge_score": draw / 9 + BY_RULES, "note": np.where(draw < 0.3, "retried", "")}
    (trials,) = load_as(tmp_path, FRAME.assign(judge_model="big", **others))
    assert column(trials, "correct") == BY_RULES


def test_a_label_of_two_words_is_kept_whole(tmp_path):
    (trials,) = load_as(tmp_path, FRAME.assign(verdict=labelled("Correct", "Not correct")))
    assert column(trials, "correct") == TRUTH.tolist()


@pytest.mark.parametrize(("name", "slips"), [("self_eval", 200), ("baseline_correct", 200), ("belief", 7)])
def test_an_opinion_or_another_models_verdict_is_not_used_unasked(tmp_path, name, slips):
    near = TRUTH ^ (np.arange(len(TRUTH)) % slips == 1)
    with pytest.raises(UserError, match=f"{name} may say"):
        load_as(tmp_path, FRAME.assign(**{name: np.where(near, "correct", "incorrect")}))


@pytest.mark.parametrize("name", ["not_attempted", "Abstained", "is_refusal"])
@pytest.mark.parametrize("own", [{}, {"correct": BY_RULES}], ids=["graded", "own verdicts"])
def test_marked_abstentions_are_left_out(tmp_path, name, own):
    skipped = ~TRUTH & (np.arange(len(TRUTH)) % 2 == 0)
    (trials,) = load_as(tmp_path, FRAME.assign(**{name: skipped}, **own))
    assert column(trials, "status") == np.where(skipped, "not_attempted", "success").tolist()
    assert column(trials, "correct") == np.where(skipped, None, BY_RULES).tolist()


def test_an_answer_that_was_given_and_held_back_is_no_abstention(tmp_path):
    (trials,) = offered(tmp_path, FRAME.assign(correct=TRUTH, abstain=FRAME.confidence < 65))[
        "--abstained none"
    ]
    assert column(trials, "correct") == TRUTH.tolist()
