"""The plain names of each role. Of a role's lists, a later one counts only where no earlier one is there."""

import re

from confscreen.ingest.gold_columns import ALIAS_NAMES, GOLD_NAMES
from confscreen.signals.likelihood import ENTROPY
from confscreen.tables.table import name_key, name_words

Names = tuple[str, ...]


def _names(words: str, endings: str = "") -> Names:
    """Each word, joined to each of the endings if there are any."""
    return tuple(f"{word}_{end}".strip("_") for word in words.split() for end in endings.split() or [""])


KINDS = "answer ans label class category intent sentiment option choice letter"
MODEL_NAMES = _names("model model_name model_id llm")
CONDITION_NAMES = _names("condition condition_name prompt_condition")
ITEM_NAMES = (
    _names("item question problem query", "id idx index") + _names("qid custom_id"),
    _names("id example_id doc_id item"),
    _names("sample_id"),
)
# Columns that divide the items into kinds, in each of which a promise is checked.
SUBJECT_NAMES = _names("domain subject category topic task subset dataset benchmark")
DOMAIN_NAMES = (*SUBJECT_NAMES, "language", "difficulty")
CONTEXT_NAMES = _names("passage_key context passage context_id passage_id image image_id image_path")
CUT_FLAG_NAMES = _names("truncated is_truncated was_truncated cut_off hit_limit hit_token_limit")
ABSTAINED_NAMES = _names("not_attempted is_not_attempted abstained abstain abstention is_abstention")
ABSTAINED_NAMES += _names("refused refusal is_refusal")
REPLY_NAMES = (
    _names("reply response response_text") + _names("raw model llm", "reply response output"),
    _names("completion generation output generated_text"),
)
ANSWER_NAMES = (
    _names("extracted parsed", "answer"),
    _names("predicted pred", KINDS) + _names("model llm", "answer choice prediction"),
    _names("prediction predicted pred y_pred response.answer output.answer prediction.label"),
    _names("predicted pred", "idx index"),
)
SINGLE_GOLD_NAMES = (
    GOLD_NAMES + _names("gold true correct ground_truth gt expected", KINDS),
    _names("y_true gt truth reference expected_output") + _names("actual target", "label class"),
    _names("gold true correct answer label", "idx index"),
)
EITHER_NAMES = _names("answer final_answer label actual")  # the model's in some files, the gold one in others
CORRECT_NAMES = (
    _names("is_correct correct correctness was_correct answer_correct model_correct is_right"),
    _names("acc accuracy accurate exact_match em"),
    _names("score grade passed right verdict judgement judgment"),
)
WRONG_NAMES = _names("wrong is_wrong incorrect is_incorrect")
TOKEN_NAMES = _names("logprobs token_logprobs response_logprobs output_logprobs logprobs.content")
TOKEN_TEXT_NAMES = ("tokens", *_names("response output generated completion", "tokens"), "logprobs.tokens")
LOGPROB_NAMES = _names("logprob logprobs log_probability logp log_likelihood loglik")
LOGPROB_NAMES += _names("answer mean avg", "logprob")
STATED_NAMES = _names("confidence conf certainty keep_withdraw bet_nobet")
STATED_NAMES += _names("verbal verbalized verbalised stated model models llm answer prediction", "confidence")
STATED_NAMES += _names("confidence", "score level pct percent rating")
CONFIDENCE_NAMES = (STATED_NAMES + LOGPROB_NAMES, _names("p_correct prob_correct p_true probability prob"))
PROBABILITIES_NAMES = _names("probs probabilities") + _names("option class choice", "probs probabilities")
KNOWN_NAMES = sum(
    (*ITEM_NAMES, *REPLY_NAMES, *ANSWER_NAMES, *SINGLE_GOLD_NAMES[:2], *CORRECT_NAMES[:2], *CONFIDENCE_NAMES),
    (*MODEL_NAMES, *CONDITION_NAMES, *ALIAS_NAMES, *PROBABILITIES_NAMES, "grade"),
)

# What may stand beside "correct" in the name of a verdict: whose answer it is, and who judged it.
JUDGES = set(_names("judge judged judgement judgment verdict grade grader graded"))
VERDICT_QUALIFIERS = JUDGES | set(
    _names("is was the answer ans response reply output prediction pred generation")
    + _names("model llm final human auto eval label")
)
# These make a field another's than the model's, or of other answers than the file's.
OTHERS = set(
    _names("self own other baseline previous prior initial majority ensemble format usage tokens")
    + _names("gold true reference annotator retrieval retriever ocr asr embedding")
)
UNCERTAINTY_WORDS = {ENTROPY.name, *_names("perplexity ppl nll uncertainty")}
OWNERS = set(_names("model response reply output generation completion prediction pred sequence"))
SUMMARIES = set(
    _names("mean avg average max min sum total normalized normalised score")
    + _names("token tokens semantic predictive discrete")
)
SAMPLE_WORDS = set(
    _names("sample run seed epoch trial repeat repetition rep replicate attempt try draw iteration iter")
    + _names(
        "rollout generation gen completion response choice pass random id idx index number num no nr n k i"
    )
)


def has_word(column: str, words: str) -> bool:
    """A word counts as a stem too."""
    return any(word.startswith(tuple(words.split())) for word in name_words(column))


def says_correct(column: str) -> bool:
    """`response_correct` does. `format_correct` does not, nor does `correct_response`, a gold answer."""
    words = name_words(re.sub(r"\(.*\)\s*$", "", column))
    claims = words[-1:] == ["correct"] or "correctness" in words
    return claims and set(words) <= {"correct", "correctness", *VERDICT_QUALIFIERS}


def is_judges(column: str) -> bool:
    """Whether the name says that a judge wrote this, as a verdict, a score or its reasons."""
    words = set(name_words(column))
    written = _names("score rating result reason reasoning rationale explanation text raw")
    return bool(words & (JUDGES - {"grade"})) and words <= {*written, *VERDICT_QUALIFIERS}


def is_score(column: str) -> bool:
    """Whether the name would suit a judge's marks. That of a metric, such as `rouge_score`, would not."""
    words, marks = set(name_words(column)), set(_names("score rating grade points mark reward correctness"))
    return bool(words & marks) and words <= marks | VERDICT_QUALIFIERS


def may_name_models(column: str) -> bool:
    words, kinds = set(name_words(column)), set(_names("model llm lm engine system checkpoint deployment"))
    return bool(words & kinds) and words <= kinds | set(_names("name id version size used tested path key"))


def is_logprob(column: str) -> bool:
    return bool(re.search(r"logp(rob|$)|loglik", name_key(column)))


def is_uncertainty(column: str) -> bool:
    """Only what is plainly of the model's own answer: `label_nll` needs the gold one, which no policy has."""
    words = set(name_words(column))
    return bool(words & UNCERTAINTY_WORDS) and words <= UNCERTAINTY_WORDS | OWNERS | SUMMARIES
