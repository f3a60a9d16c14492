"""The names under which results tables hold each kind of column."""

import re

from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES
from confscreen.signals.likelihood import ENTROPY
from confscreen.tables.table import name_key, name_words

MODEL_NAMES = ("model", "model_name", "model_id", "llm")
CONDITION_NAMES = ("condition", "condition_name", "prompt_condition")
ITEM_NAMES = (
    *("item_id", "question_id", "qid", "sample_id", "example_id", "doc_id", "id", "item"),
    *("problem_id", "query_id", "question_idx", "question_index", "problem_idx"),
)
# Columns that divide the items into kinds, in each of which a promise is checked.
DOMAIN_NAMES = (
    *("domain", "subject", "category", "topic", "task", "subset", "dataset", "benchmark"),
    *("language", "difficulty"),
)
CONTEXT_NAMES = ("context", "passage", "context_id", "passage_id", "image", "image_id", "image_path")
# These tell items apart only where they have many values.
VAGUE_ITEM_NAMES = ("task_id", "prompt_id", "instance_id", "case_id", "unique_id", "uid", "uuid", "idx")
CUT_FLAG_NAMES = ("truncated", "is_truncated", "was_truncated", "cut_off", "hit_limit", "hit_token_limit")
NOT_ATTEMPTED_NAMES = ("not_attempted", "is_not_attempted")  # as SimpleQA's scripts write it
DECLINED_NAMES = ("abstained", "abstain", "abstention", "is_abstention", "refused", "refusal", "is_refusal")
REPLY_NAMES = (
    *("reply", "response", "raw_reply", "raw_response", "raw_output", "model_reply", "model_response"),
    *("model_output", "response_text", "completion", "generation", "output"),
)
ANSWER_NAMES = (
    *("model_answer", "predicted_answer", "extracted_answer", "parsed_answer"),
    *("prediction", "predicted", "pred", "response.answer", "output.answer"),
)
# In each of the next two, a later list counts only where the table has nothing from an earlier one.
CORRECT_NAMES = (
    ("is_correct", "correct", "correctness", "was_correct", "answer_correct", "model_correct", "is_right"),
    ("acc", "accuracy", "accurate", "exact_match", "em"),
    ("score", "grade", "outcome", "result", "passed", "right"),
)
LOGPROB_NAMES = (
    *("logprob", "logprobs", "log_probability", "logp", "answer_logprob", "mean_logprob", "avg_logprob"),
    *("log_likelihood", "loglik"),
)
CONFIDENCE_NAMES = (
    (
        *("confidence", "conf", "verbal_confidence", "verbalized_confidence", "verbalised_confidence"),
        *("stated_confidence", "model_confidence", "confidence_score", "confidence_level", "confidence_pct"),
        *(
            "confidence_percent",
            "confidence_rating",
            "certainty",
            "keep_withdraw",
            "bet_nobet",
            *LOGPROB_NAMES,
        ),
    ),
    ("p_correct", "prob_correct", "p_true", "probability", "prob"),
)
KNOWN_NAMES = (
    *(*MODEL_NAMES, *CONDITION_NAMES, *ITEM_NAMES, *REPLY_NAMES, *ANSWER_NAMES, *GOLD_NAMES, *ALIAS_NAMES),
    *(*CORRECT_NAMES[0], *CORRECT_NAMES[1], *CONFIDENCE_NAMES[0], *CONFIDENCE_NAMES[1]),
    "grade",
)

# What may stand beside "correct" in the name of a verdict: whose answer it is, and who judged it.
VERDICT_QUALIFIERS = {
    *("is", "was", "the", "answer", "ans", "response", "reply", "output", "prediction", "pred", "generation"),
    *("model", "llm", "final", "judge", "judged", "grader", "graded", "human", "auto", "eval", "label"),
}
VERDICT_WORDS = {"verdict", "judge", "judged", "judgement", "judgment", "grade", "grader", "graded"}
UNCERTAINTY_WORDS = {ENTROPY.name, "perplexity", "ppl", "nll", "uncertainty"}
OWN_ANSWER_WORDS = {
    *("mean", "avg", "average", "max", "min", "sum", "total", "normalized", "normalised", "score"),
    *("token", "tokens", "sequence", "semantic", "predictive", "discrete"),
    *("model", "response", "reply", "output", "generation", "completion", "prediction", "pred"),
}
SAMPLE_WORDS = {
    *(
        "sample",
        "run",
        "seed",
        "epoch",
        "trial",
        "repeat",
        "repetition",
        "rep",
        "replicate",
        "attempt",
        "try",
    ),
    *(
        "draw",
        "iteration",
        "iter",
        "rollout",
        "generation",
        "gen",
        "completion",
        "response",
        "choice",
        "pass",
    ),
    *("random", "id", "idx", "index", "number", "num", "no", "nr", "n", "k", "i"),
}


def says_correct(column: str) -> bool:
    """`response_correct` does. `format_correct` does not, nor does `correct_response`, a gold answer."""
    words = name_words(re.sub(r"\(.*\)\s*$", "", column))
    claims = words[-1:] == ["correct"] or "correctness" in words
    return claims and set(words) <= {"correct", "correctness", *VERDICT_QUALIFIERS}


def suggests_verdict(column: str) -> bool:
    words = set(name_words(column))
    usual = name_key(column.rpartition(".")[2]) in map(name_key, (*CORRECT_NAMES[1], *CORRECT_NAMES[2]))
    return usual or (bool(words & VERDICT_WORDS) and words <= {"score", *VERDICT_WORDS, *VERDICT_QUALIFIERS})


def is_judges(column: str) -> bool:
    """Whether the name says that a judge wrote this, as a verdict, a score or its reasons."""
    words = set(name_words(column))
    written = {"score", "rating", "reason", "reasoning", "rationale", "explanation", "text", "raw"}
    return bool(words & (VERDICT_WORDS - {"grade"})) and words <= {
        *written,
        *VERDICT_WORDS,
        *VERDICT_QUALIFIERS,
    }


def is_score(column: str) -> bool:
    """Whether the name would suit a judge's marks. That of a metric, such as `rouge_score`, would not."""
    words = set(name_words(column))
    marks = {"score", "rating", "grade", "points", "mark", "reward", "correctness"}
    return bool(words & marks) and words <= marks | VERDICT_QUALIFIERS


def may_be_anothers(column: str) -> bool:
    """Whether the name speaks of the model's own opinion, or of other answers than the file's."""
    others = {"self", "own", "other", "baseline", "previous", "prior", "initial", "majority", "ensemble"}
    return bool(others & set(name_words(column)))


def rates_something_else(column: str) -> bool:
    """Whether a confidence is a judge's or a tool's, as in `judge_confidence`, or only a remark on one."""
    others = {"human", "annotator", "retrieval", "retriever", "ocr", "asr", "no", "has", "missing"}
    return bool(set(name_words(column)) & (VERDICT_WORDS | others))


def tells_end(column: str) -> bool:
    """Whether the column may say why each reply ended, as `finish_reason` and `stop_type` do."""
    return bool({"finish", "stop", "done", "end", "termination", "incomplete"} & set(name_words(column)))


def is_stated(column: str) -> bool:
    """Whether the name says that the model itself gave these values."""
    return bool(re.search(r"conf|certain|verbal|stated", column.casefold()))


def is_logprob(column: str) -> bool:
    return bool(re.search(r"logp(rob|$)|loglik", name_key(column)))


def is_uncertainty(column: str) -> bool:
    """Only what is plainly of the model's own answer: `label_nll` needs the gold one, which no policy has."""
    words = set(name_words(column))
    return bool(words & UNCERTAINTY_WORDS) and words <= UNCERTAINTY_WORDS | OWN_ANSWER_WORDS


def counts_samples(column: str) -> bool:
    return set(name_words(column.rpartition(".")[2])) <= SAMPLE_WORDS
