"""`confscreen serve`: a policy behind HTTP."""

from argparse import Namespace

from confscreen.cli.ask import load_policy, say, terms_of
from confscreen.errors import UserError
from confscreen.policy.traffic.watching import NOT_WATCHED
from confscreen.serve.app import is_loopback, listen, run
from confscreen.serve.front import Front


def execute(options: Namespace) -> int:
    if options.max_bytes < 1:
        raise UserError(f"--max-bytes is {options.max_bytes}. Give at least 1.")
    with load_policy(options) as policy, listen(options.host, options.port) as listener:
        front = Front(policy, options.log, decide_only=options.decide_only)
        if front.can_ask:
            policy.start()
        say(terms_of(policy))
        if not policy.saved.spread:
            say(NOT_WATCHED)
        if not is_loopback(listener):
            say(
                "Whoever can reach this address can use the model. Put a proxy that checks callers before it."
            )
        host = f"[{options.host}]" if ":" in options.host else options.host
        say(f"Serving at http://{host}:{listener.getsockname()[1]}")
        run(front, listener, host, options.max_bytes)
    return 0
