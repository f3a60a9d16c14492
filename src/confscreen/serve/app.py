"""The routes, and the server that runs them."""

import socket
from ipaddress import ip_address
from typing import Any

from confscreen import __version__
from confscreen.errors import UserError, one_line
from confscreen.serve.front import Front, ModelFailedError
from confscreen.serve.messages import Answer, Asked, Description, Problem, ToDecide

try:
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.exceptions import RequestValidationError
    from fastapi.responses import JSONResponse
    from starlette.middleware.body_limit import RequestBodyLimitMiddleware
    from starlette.middleware.trustedhost import TrustedHostMiddleware
except ImportError as error:
    raise UserError("Serving needs FastAPI and Uvicorn. In the checkout: pip install '.[serve]'") from error

OWN_NAMES = ("localhost", "127.0.0.1", "[::1]")
MODEL_FAILED = "The model did not answer. The reason is in this server's own output."
PROBLEMS: dict[int | str, dict[str, Any]] = {
    413: {"description": "The request is over the limit of its size."},
    422: {"model": Problem, "description": "The request is at fault, and would fail again."},
}


def make_app(front: Front, *, max_bytes: int, hosts: list[str] | None = None) -> FastAPI:
    """With `hosts`, it answers only under those names, which keeps a web page from reaching it by its own."""
    # The pages that show the description would load their code from another host.
    app = FastAPI(title="confscreen", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_bytes)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)

    @app.post("/ask", responses=PROBLEMS | {502: {"model": Problem, "description": MODEL_FAILED}})
    async def ask(asked: Asked) -> Answer:
        """Put a question to the policy's model, and decide on its reply."""
        return await front.ask(asked)

    @app.post("/decide", responses=PROBLEMS)
    async def decide(given: ToDecide) -> Answer:
        """Decide on a response that you got yourself, or on a value of the signal."""
        return front.decide(given)

    @app.get("/policy")
    async def policy() -> Description:
        """What is promised, if anything, and what the server has noticed."""
        return front.describe()

    @app.exception_handler(UserError)
    async def bad_input(_: Request, error: UserError) -> JSONResponse:
        return _problem(422, str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_shape(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        key = next((f"`{part}`" for part in first["loc"][1:2] if isinstance(part, str)), "The body")
        return _problem(422, f"{key}: {first['msg']}. Send a JSON object, as /openapi.json describes it.")

    @app.exception_handler(ModelFailedError)
    async def model_failed(_: Request, error: ModelFailedError) -> JSONResponse:
        return _problem(502, MODEL_FAILED)

    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError, TypeError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port."
        ) from None
    # Otherwise a response's body waits until its headers are acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def run(front: Front, listener: socket.socket, host: str, max_bytes: int) -> None:
    """Until it is interrupted. Requests are not printed, since an address may hold a caller's secret."""
    app = make_app(front, max_bytes=max_bytes, hosts=[*OWN_NAMES, host] if is_loopback(listener) else None)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


def _problem(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": one_line(detail).encode(errors="replace").decode()}, status)
