"""Turning requests, and the follow-ups of their replies, into the scheduler's jobs."""

from dataclasses import dataclass
from functools import partial

from confscreen.core.hidden_states import Vector
from confscreen.core.replies import Reply, Request
from confscreen.inference.llama.field_states import with_field_states
from confscreen.inference.llama.literal_tokens import PromptTokenizer
from confscreen.inference.llama.model import LlamaModel
from confscreen.inference.llama.scheduler import Job
from confscreen.inference.llama.weighing import decoder_for
from confscreen.inference.llama.work_done import Workload


@dataclass(frozen=True)
class JobMaker:
    model: LlamaModel
    tokenizer: PromptTokenizer
    workload: Workload
    prefix: list[int]  # every sequence must begin with it
    longest: int  # the tokens that a sequence has room for

    def job(self, request: Request, prompt: list[int]) -> Job:
        latest: list[Vector] = []

        def state() -> Vector | None:
            return latest[0].copy() if latest else None

        decoder = decoder_for(request, prompt, self.model, state)
        # Keeping every state of a long trace would take too much memory.
        if request.decoding.schema and not request.decoding.held_after_trace:
            decoder = with_field_states(decoder, state)
        decoder = self.workload.watch(request.prompt, decoder)
        return Job(request, decoder, next(decoder), heirs=partial(self._heirs, request), latest=latest)

    def _heirs(self, request: Request, reply: Reply) -> list[Job]:
        """Those that this context has no place for are left out, and asked in a turn of their own."""
        jobs = []
        for later in request.follow_ups(reply) if request.follow_ups else ():
            prompt = self.tokenizer.tokenize(later.prompt, later.literals)
            needed = len(prompt) + later.decoding.max_tokens
            fits = needed <= self.longest <= self.model.limit_at(needed)
            if fits and prompt[:-1][: len(self.prefix)] == self.prefix:
                decoder = self.workload.watch_follow_up(decoder_for(later, prompt, self.model))
                jobs.append(Job(later, decoder, next(decoder)))
        return sorted(jobs, key=lambda job: job.wanted)  # each then keeps most of the one before
