"""Weighing the allowed replies where the answer starts, which may be after a trace."""

from dataclasses import replace
from math import log

import numpy as np

from confscreen.core.replies import Reply, Request
from confscreen.inference.llama.answer_start import AnswerStart
from confscreen.inference.llama.choice_tree import choose, classify
from confscreen.inference.llama.decoders import Decoder, LatestState, Logits, Vocabulary
from confscreen.inference.llama.writing import retrace, write


def decoder_for(
    request: Request, prompt: list[int], vocabulary: Vocabulary, state: LatestState = lambda: None
) -> Decoder:
    decoding = request.decoding
    read_as_written = decoding.temperature or (request.retraces and not decoding.held_after_trace)
    if decoding.choices or (decoding.classes and not read_as_written):
        return _weigh(request, prompt, vocabulary, state)
    return (retrace if request.retraces else write)(request, prompt, vocabulary)


def _weigh(request: Request, prompt: list[int], vocabulary: Vocabulary, state: LatestState) -> Decoder:
    """Where the allowed replies hold too little, they get no probabilities, and the model writes freely."""
    decoding = request.decoding
    allowed = decoding.choices or decoding.classes
    paths = list(map(vocabulary.tokenize, allowed))
    openings = [vocabulary.piece(path[0]) for path in paths]
    last_place = len(prompt) + max(0, decoding.max_tokens - max(map(len, paths)))
    start = AnswerStart(request, openings, vocabulary.spelling)
    still_held = decoding.classes and decoding.held_after_trace  # once it has thought, it must give a class
    reached: list[tuple[list[int], Logits, bytes]] = []

    def is_reached(sequence: list[int], pieces: list[bytes], logits: Logits) -> bool:
        if start.mass is None and len(sequence) <= last_place:
            likeliest = vocabulary.piece(int(np.argmax(logits)))
            if start.is_here(pieces, logits, likeliest) and (start.can_weigh or still_held):
                reached.append((sequence, logits, likeliest))
        return bool(reached)

    stored = request.retraces if request.retraces and request.retraces.tokens else None
    free = replace(request, decoding=replace(decoding, choices=(), classes=()))
    lead = yield from (retrace if stored else write)(free, prompt, vocabulary, is_reached)
    if not reached:
        return replace(lead, choice_mass=start.mass)
    ((sequence, logits, likeliest),) = reached
    if sequence != prompt and likeliest.startswith(b" ") and not openings[0].startswith(b" "):
        allowed = tuple(f" {reply}" for reply in allowed)
    scorer = (
        choose(allowed, sequence, vocabulary)
        if decoding.choices
        else classify(allowed, sequence, vocabulary, state)
    )
    chosen = yield from _given(scorer, sequence, logits)
    if stored:
        return replace(stored, states=chosen.states)
    shares = chosen.choice_probabilities if start.can_weigh else {}
    return replace(
        _joined(lead, chosen), prompt_tokens=len(prompt), choice_probabilities=shares, choice_mass=start.mass
    )


def _given(decoder: Decoder, sequence: list[int], logits: Logits) -> Decoder:
    """The same decoder, but it is not kept waiting for logits that are at hand."""
    try:
        wanted = next(decoder)
        wanted = decoder.send(logits) if wanted == sequence else wanted
        while True:
            wanted = decoder.send((yield wanted))
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]


def _joined(lead: Reply, chosen: Reply) -> Reply:
    """A choice that has no tokens of its own counts as one, so that the tokens still spell the text."""
    if not lead.tokens:
        return chosen
    share = chosen.choice_probabilities[chosen.text]
    tokens = [*lead.tokens, *(chosen.tokens or [chosen.text])]
    return replace(
        chosen,
        text=lead.text + chosen.text,
        reply_tokens=len(tokens),
        tokens=tokens,
        logprobs=[*lead.logprobs, *(chosen.logprobs or [log(share)])],
        top_logprobs=[*lead.top_logprobs, *(chosen.top_logprobs or [[]])],
        entropies=[*(lead.entropies or []), *(chosen.entropies or [0.0])],
        forced=lead.forced,
    )
