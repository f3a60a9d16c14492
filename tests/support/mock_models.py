"""Models behind a mock server, for studies in which the real model is not the point."""

import itertools
import threading
import zlib
from contextlib import contextmanager

from support.servers import completion, serving
from support.studies import STARTER_ITEMS

GOLD = {item["question"]: item["aliases"][0] for item in STARTER_ITEMS}


def knows_most(request):
    """Right on two starter items of three, and surer of those. A question always gets the same reply."""
    question = next(turn["content"] for turn in request.body["messages"] if turn["role"] == "user")
    number = zlib.crc32(question.encode())
    right = question in GOLD and number % 3 > 0
    percent = 30 + number % 40 + 25 * right
    text = f"Answer: {GOLD[question] if right else 'Xanadu'}\nConfidence: {percent}%"
    return 200, completion(text, logprob=percent / 100 - 1)


@contextmanager
def mock_model(answer=knows_most, **settings):
    """Yields an entry for a study's `models`."""
    with serving(answer) as url:
        yield {"url": url, "model": "mock", **settings}


@contextmanager
def held_model(after, **settings):
    """Yields a model that stalls after so many replies, and the function that lets it go on.

    A test can then act in the middle of a run, however fast or busy the machine is.
    """
    released, asked = threading.Event(), itertools.count()

    def answer(request):
        if next(asked) >= after:
            released.wait()
        return knows_most(request)

    with mock_model(answer, **settings) as model:
        try:
            yield model, released.set
        finally:
            released.set()
