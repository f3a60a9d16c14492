"""An OpenAI-compatible server as an engine. A failed request is retried, and never becomes a reply."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

from confscreen.config.models import Model
from confscreen.core.replies import Finish, Reply, Request
from confscreen.errors import UserError
from confscreen.inference.engines import WorkListener, ignore_work
from confscreen.inference.server.cut_prompts import tokens_if_cut
from confscreen.inference.server.errors import ServerFailure, failure_in
from confscreen.inference.server.request_fields import RequestFields, remedy_for
from confscreen.inference.server.responses import read_completion

try:
    import openai
except ImportError as error:
    raise UserError("A server needs the openai client. In the checkout: pip install '.[server]'") from error

CHECK_KEY = "It refused the key. Check `api_key_env` and the variable that it names."
CHANGE_SETTINGS = (
    "It will refuse this request every time. Change `url`, `model`, `request` or the item, as it says."
)
RUN_AGAIN = "A study keeps its finished replies, so run again to go on."


class ServerEngine:
    def __init__(self, model: Model) -> None:
        self._model, self._fields = model, RequestFields(logprobs=model.logprobs)
        self._key = os.environ.get(model.api_key_env, "").strip() if model.api_key_env else ""
        if model.api_key_env and not self._key:
            raise UserError(
                f"The environment variable {model.api_key_env} is not set. Put the server's key in it."
            )
        # Left to itself, the client would send OPENAI_API_KEY and the account's ids to whatever host is
        # named.
        self._client = openai.OpenAI(
            base_url=model.url,
            api_key=self._key or "none",
            timeout=model.timeout,
            max_retries=model.retries,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_correct_status]}),
            default_headers={"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()},  # type: ignore[dict-item]
        )

    def close(self) -> None:
        self._client.close()

    def generate(
        self, requests: Sequence[Request], on_work: WorkListener = ignore_work
    ) -> Iterator[tuple[Request, Reply]]:
        for count, answered in enumerate(self._ask_all(requests), 1):
            # Concurrent requests may end together, so the pace is known only once the first wave has.
            paced = count > self._model.concurrency or count == len(requests)
            on_work(count / len(requests) if paced else None)
            yield answered

    def _ask_all(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        # One request alone first, so that what the server lacks is known before the run.
        yield requests[0], self._ask(requests[0])
        waiting, failure = iter(requests[1:]), None
        running: dict[Future[Reply], Request] = {}
        with ThreadPoolExecutor(self._model.concurrency) as pool:
            while True:
                room = 0 if failure else self._model.concurrency - len(running)
                running |= {pool.submit(self._ask, request): request for request in islice(waiting, room)}
                if not running:
                    break
                # After a failure, replies that are under way are still kept.
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    request = running.pop(future)
                    if future.exception():
                        failure = failure or future.exception()
                    else:
                        yield request, future.result()
        if failure:
            raise failure

    def _ask(self, request: Request) -> Reply:
        try:
            return self._exchange(request)
        except openai.APIError as error:
            problem = (
                f"did not answer ({self._quoted(error.message)}). Check `url` and `timeout`. {RUN_AGAIN}"
            )
        except UserError as error:
            problem = str(error)
        except (ValueError, LookupError, TypeError, AttributeError):
            problem = f"sent something that is no chat completion. Check `url`. {RUN_AGAIN}"
        raise UserError(f"At item '{request.item_id}', {self._model.url} {problem}")

    def _exchange(self, request: Request) -> Reply:
        model, messages = self._model, json.loads(request.prompt)
        engine: dict[str, Any] = {"name": "server", "url": model.url, "client": openai.__version__}
        if refused := sorted(self._fields.refused):
            engine["refused"] = refused
        sent = self._fields.of(request)
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=str(model.model), messages=messages, extra_body=sent
            )
        except openai.APIStatusError as error:
            failure = failure_in(error.status_code, error.response.content)
            failure = failure or ServerFailure(error.status_code, error.message)
            if failure.filtered:
                return Reply("", Finish.FILTERED.value, engine=engine, refusal=self._quoted(failure.words))
            if failure.out_of_room:
                return Reply("", Finish.LENGTH.value, engine=engine)
            if self._fields.give_way(request, sent, failure):
                return self._exchange(request)
            remedy = remedy_for(request, sent, failure) or _general_remedy(failure)
            # The words of a 401 may hold part of the key, which cannot be told from other text.
            words = "" if failure.status == 401 else f" ({self._quoted(failure.words)})"
            raise UserError(f"answered {failure.status}{words}. {remedy}") from None
        body = json.loads(response.content)
        if read := tokens_if_cut(messages, body.get("usage") or {}):
            raise UserError(
                f"read only {read:,} tokens of a longer prompt. Raise the server's context length "
                "(for Ollama, OLLAMA_CONTEXT_LENGTH), or shorten the item."
            )
        return read_completion(body, request.decoding, engine)

    def _quoted(self, words: str) -> str:
        """Servers sometimes echo the key."""
        return " ".join((words.replace(self._key, "[key]") if self._key else words).split())[:300]


def _general_remedy(failure: ServerFailure) -> str:
    if failure.status in (401, 403):
        return CHECK_KEY
    if failure.status == 402:
        return f"Add credit there. {RUN_AGAIN}"
    return CHANGE_SETTINGS if failure.lasts else RUN_AGAIN


def _correct_status(response: Any) -> None:
    """An error that came with status 200 gets its true one, so that the client retries it like any other."""
    if response.status_code == 200 and (failure := failure_in(200, response.read())):
        response.status_code = failure.status
