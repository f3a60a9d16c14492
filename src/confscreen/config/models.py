"""The `models` section of the config."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from confscreen.config.section import Section
from confscreen.core.model_roles import Role

Quantization = Literal[
    "F16", "Q8_0", "Q6_K", "Q5_K_M", "Q5_K_S", "Q5_0", "Q4_K_M", "Q4_K_S", "Q4_0", "Q3_K_M"
]
Mark = Annotated[str, StringConstraints(strip_whitespace=True, min_length=2, max_length=64)]
LEAST_ANSWER_ROOM = 64  # tokens, with those that close the trace
OWN_FIELDS = ("messages", "model", "stream", "n")
MAX_BATCH = 255  # llama.cpp allows 256 sequences, and one holds the shared prefix


class Resources(Section):
    """What a cluster job for this model asks for."""

    threads: PositiveInt | None = None
    """CPU threads. By default all of `--cores`, or 4 on a cluster."""
    mem_mb: PositiveInt = 16_000
    runtime: PositiveInt = 240
    """Minutes."""
    gpu: NonNegativeInt = 0
    """How many GPUs. By default none, or one if `gpu_model` is given. A job that can use none stops."""
    gpu_model: str | None = None
    """The GPU's type on the cluster, in letters, digits, `_` and `.`."""
    partition: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_gpu_of_a_named_model(cls, data: Any) -> Any:
        return {"gpu": 1} | data if isinstance(data, dict) and data.get("gpu_model") else data

    @model_validator(mode="after")
    def _can_be_submitted(self) -> Self:
        if self.gpu_model and not re.fullmatch(r"[\w.]+", self.gpu_model, re.ASCII):
            raise ValueError(
                "Snakemake's SLURM plugin takes only letters, digits, `_` and `.` in `gpu_model`; "
                "remove it, and choose the GPU by `partition`"
            )
        if self.gpu_model and not self.gpu:
            raise ValueError("`gpu_model` asks for a GPU, but `gpu` is 0; remove one of them")
        return self


class Price(Section):
    """Of a million tokens, in any currency."""

    input: float = Field(ge=0, allow_inf_nan=False)
    """Of prompts."""
    output: float = Field(ge=0, allow_inf_nan=False)
    """Of replies, with their reasoning."""

    def of(self, prompt_tokens: float, reply_tokens: float) -> float:
        return (prompt_tokens * self.input + reply_tokens * self.output) / 1e6


class Model(Section):
    """A local GGUF (`path`), a Hub repository (`hub`), or an OpenAI-compatible server (`url`)."""

    path: str | None = None
    """A GGUF file, the first part of a split one, or a folder of Llama-architecture safetensors."""
    hub: str | None = None
    """A Hub repository: of GGUF files with `file`, or else of Llama-architecture safetensors."""
    file: str | None = None
    """The GGUF in the repository; of a split one, the first part."""
    quantize: Quantization = "Q8_0"
    """What safetensors are converted to."""
    revision: str | None = None
    """A Hub commit or tag. For a server, your name for its weights, which replaces `url` in the key."""
    url: str | None = None
    """The server's base URL, usually ending in /v1."""
    model: str | None = None
    """The model's name on the server."""
    served_as: tuple[str, ...] = ()
    """The names that the server may report for these weights. By default, the first that it does."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The environment variable that holds the server's key. Without it no key is sent."""
    logprobs: bool = True
    """Whether the server returns log-probabilities."""
    request: dict[str, JsonValue] | None = None
    """Fields to add to each request to the server, or to change. `null` leaves a field out."""
    concurrency: PositiveInt = 8
    """Requests in flight to the server."""
    timeout: PositiveFloat = 300
    """Seconds to wait for one reply from the server."""
    retries: NonNegativeInt = 6
    """Further tries after a timeout, a 429 or a server error."""
    engine: str | None = None
    """What runs the model. By default `llama` for weights, and `server` for a `url`."""
    role: Role | None = None
    """By default `instruct`, `base` without a chat template, or `reasoning` if the model thinks."""
    thinking: bool | None = None
    """Whether the model thinks before it answers. By default, as its template or its server has it."""
    thinking_budget: int | None = Field(default=None, ge=8)
    """Tokens after which a local model's trace is closed. By default 1,024, or none with `max_tokens`."""
    trace_marks: tuple[Mark, Mark] | None = None
    """What opens and closes the model's trace, if confscreen does not know its marks."""
    family: str | None = None
    billions: PositiveFloat | None = None
    """Parameter count. By default, that of the weights."""
    sibling: str | None = None
    """For a base model, the instruct model that was tuned from it."""
    max_tokens: PositiveInt | None = None
    """The longest reply, with its trace. By default 256; if the model thinks, 1,536, or 8,192 on a server."""
    batch: int | None = Field(default=None, ge=1, le=MAX_BATCH)
    """Sequences decoded at once. By default the study's `batch`."""
    gpu_layers: int = -1
    """Layers kept on the GPU, where the build has one; -1 is all."""
    states: Literal["new", "all", "none"] = "new"
    """Which replies of a local model keep hidden states. `all` adds them, and entropy, to stored replies."""
    shards: PositiveInt = 1
    """Jobs that each cell's items are split over."""
    resources: Resources = Resources()
    price: Price | None = None
    """For the costs in `plan` and in the brief."""

    @model_validator(mode="before")
    @classmethod
    def _expects_only_what_it_asks_for(cls, data: Any) -> Any:
        request = data.get("request") if isinstance(data, dict) else None
        return (
            data | {"logprobs": False}
            if isinstance(request, dict) and not request.get("logprobs", True)
            else data
        )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.path, self.hub, self.url)) != 1:
            raise ValueError("give exactly one of `path`, `hub` and `url`")
        if self.file and not self.hub:
            raise ValueError("`file` names a GGUF in a Hub repository, so it needs `hub`")
        is_gguf = self.file or (self.path or "").lower().endswith(".gguf")
        if self.quantize != "Q8_0" and (is_gguf or self.url):
            raise ValueError("`quantize` applies to safetensors only; remove it")
        if self.url is None:
            if self.model or self.served_as or self.api_key_env or self.request or not self.logprobs:
                raise ValueError(
                    "`model`, `served_as`, `api_key_env`, `request` and `logprobs` apply to a server, "
                    "so they need `url`"
                )
            return self
        if self.states == "all":
            raise ValueError("a server gives no hidden states; remove `states`")
        address = urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise ValueError("`url` must start with http:// or https://")
        try:
            _ = address.port
        except ValueError:
            raise ValueError("the port in `url` must be a number, as in http://127.0.0.1:8080/v1") from None
        if address.username or address.password or address.query:
            raise ValueError(
                "`url` is written to results, so it may hold no login or query; use `api_key_env`"
            )
        if not self.model:
            raise ValueError("a server needs `model`, the model's name there")
        if taken := [name for name in OWN_FIELDS if name in (self.request or {})]:
            raise ValueError(f"`request` cannot set `{taken[0]}`; remove it")
        if self.role is Role.BASE:
            raise ValueError(
                "a server is asked in chat turns, which a base model cannot take; use a local GGUF"
            )
        return self

    @model_validator(mode="after")
    def _can_keep_its_budget(self) -> Self:
        if self.thinking_budget is None:
            return self
        if self.url:
            raise ValueError(
                "a server's trace cannot be closed for it; replace `thinking_budget` by `max_tokens`"
            )
        if self.thinking is False or self.role not in (None, Role.REASONING):
            raise ValueError(
                "`thinking_budget` is for a model that thinks; remove it, or `thinking` and `role`"
            )
        if self.max_tokens and self.max_tokens < self.thinking_budget + LEAST_ANSWER_ROOM:
            raise ValueError(
                f"`max_tokens` must leave {LEAST_ANSWER_ROOM} tokens for the answer after `thinking_budget`"
            )
        return self

    @model_validator(mode="after")
    def _can_tell_its_marks_apart(self) -> Self:
        if self.trace_marks and self.trace_marks[1].lower() in self.trace_marks[0].lower():
            raise ValueError(
                "`trace_marks` needs an opening mark, and then a closing one that differs from it"
            )
        return self

    @property
    def is_converted(self) -> bool:
        return bool(self.hub and not self.file) or bool(self.path and Path(self.path).expanduser().is_dir())

    @property
    def source(self) -> str:
        """For provenance."""
        if self.url:
            return f"{self.model} at {self.url}"
        place = "/".join(filter(None, (self.hub or self.path, self.file)))
        converted = f", converted to {self.quantize}" if self.is_converted else ""
        return place + (f" at {self.revision}" if self.revision else "") + converted
