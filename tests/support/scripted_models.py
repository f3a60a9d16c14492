"""A local model that follows a script, byte by byte, through the real decoders."""

import numpy as np

from confscreen.inference.llama.weighing import decoder_for

END = 256


class Bytes:
    def tokenize(self, text):
        return list(text.encode())

    def piece(self, token):
        return bytes([token % END])

    def ends_reply(self, token):
        return token == END

    def spelling(self, piece):
        return list(piece) if len(piece) == 1 else []


class Scripted:
    """An engine. It writes `trace`, and one of `answers` once `closing` is written, whoever wrote that.

    `answers` gives each one's probability. Every other byte gets 1e-16.
    """

    def __init__(self, trace, closing, answers):
        self._trace, self._closing = trace.encode(), closing.encode()
        self._answers = {answer.encode(): share for answer, share in answers.items()}
        self.asked = []

    def generate(self, requests, on_work=None):
        for request in requests:
            self.asked.append(request)
            prompt = list(request.prompt.encode())
            decoder = decoder_for(request, prompt, Bytes())
            try:
                wanted = next(decoder)
                while True:
                    wanted = decoder.send(self._logits(bytes(wanted[len(prompt) :])))
            except StopIteration as finished:
                yield request, finished.value

    def close(self):
        pass

    def _logits(self, written):
        _, closed, said = written.partition(self._closing) if self._trace else (b"", True, written)
        texts, done = (self._answers, said) if closed else ({self._trace: 1}, written)
        shares = np.full(END + 1, 1e-16)
        for text, share in texts.items():
            if text.startswith(done):
                shares[text[len(done)] if len(text) > len(done) else END] += share
        return np.log(shares).astype(np.float32)
