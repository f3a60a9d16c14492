"""The pruned search for a class, against scoring every class, on random models with a token for each byte."""

from zlib import crc32

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp
from support.scripted_models import END, Bytes

from confscreen.inference.llama.choice_tree import MOST_STEPS, classify


def logits_after(seed, tokens):
    return np.random.default_rng([seed, crc32(bytes(tokens))]).normal(0, 3, END + 1).astype(np.float32)


def search(seed, classes):
    decoder, steps = classify(classes, [], Bytes(), lambda: None), 0
    wanted = next(decoder)
    while True:
        steps += 1
        try:
            wanted = decoder.send(logits_after(seed, wanted))
        except StopIteration as finished:
            return finished.value, steps


def whole_logprob(seed, name):
    tokens = list(name.encode())
    steps = [log_softmax(logits_after(seed, tokens[:n])) for n in range(len(tokens) + 1)]
    own = [step[token] for step, token in zip(steps, tokens, strict=False)]
    return own, sum(own) + logsumexp(steps[-1][[END, *b".\n"]])


@pytest.mark.parametrize("seed", range(20))
def test_it_finds_the_likeliest_whole_class_and_does_not_overstate_its_share(seed):
    classes = ("C", "C#", "C++", "Go", "Java", "Jay", "R", "Ruby", "Rust")
    reply, _ = search(seed, classes)
    scores = {name: whole_logprob(seed, name)[1] for name in classes}
    assert reply.text == max(scores, key=scores.get) == "".join(reply.tokens)
    assert reply.logprobs == pytest.approx(whole_logprob(seed, reply.text)[0], abs=1e-4)
    share = np.exp(scores[reply.text] - logsumexp(list(scores.values())))
    assert 1 / len(classes) <= reply.choice_probabilities[reply.text] <= share + 1e-6


def test_a_model_that_wants_none_of_many_classes_takes_few_steps():
    classes = tuple(f"{number:03}-class" for number in range(1000))
    reply, steps = search(0, classes)
    assert reply.text in classes and steps <= MOST_STEPS + 10
