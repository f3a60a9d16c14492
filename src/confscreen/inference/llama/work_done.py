"""How much of a batched run is done. It is counted in tokens, since replies end in bursts."""

from collections.abc import Mapping

from confscreen.inference.engines import WorkListener
from confscreen.inference.llama.decoders import Decoder


class Workload:
    """`prompts` gives the tokens to read for each distinct prompt."""

    def __init__(self, prompts: Mapping[str, int], replies: int, batch: int, listener: WorkListener) -> None:
        self._unread, self._prompt_tokens = dict(prompts), sum(prompts.values())
        self._replies, self._batch, self._listener = replies, batch, listener
        self._read = self._written = self._started = self._finished = self._follow_up_tokens = 0

    def expect_follow_ups(self, count: int, tokens_each: int) -> None:
        self._follow_up_tokens = tokens_each
        self._prompt_tokens += count * tokens_each

    def watch_follow_up(self, decoder: Decoder) -> Decoder:
        reply = yield from decoder
        self._read += self._follow_up_tokens
        self._listener(self._share_done())
        return reply

    def watch(self, prompt: str, decoder: Decoder) -> Decoder:
        """The same decoder, telling the listener of each step."""
        wanted = next(decoder)
        self._started += 1
        while True:
            logits = yield wanted
            self._read += self._unread.pop(prompt, 0)
            self._written += 1
            try:
                wanted = decoder.send(logits)
            except StopIteration as finished:
                self._finished += 1
                return finished.value  # type: ignore[no-any-return]
            finally:
                self._listener(self._share_done())

    def _share_done(self) -> float | None:
        if 4 * self._finished < self._batch:  # too few replies have ended to tell their length
            return None
        # Short replies end first, so their mean is too low. One under way is taken to be half written.
        reply_length = 2 * self._written / (self._started + self._finished)
        return min(1, (self._read + self._written) / (self._prompt_tokens + reply_length * self._replies))
