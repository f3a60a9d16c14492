"""The turns in which a probe puts an item, before any chat template."""

from itertools import takewhile

from confscreen.config.probes import Probe
from confscreen.core.items import ChatTurn, Item
from confscreen.core.placeholders import fill


def opening_turns(probe: Probe, item: Item) -> list[ChatTurn]:
    """What all items share comes first, so that it is read once. A chat's system turn joins the probe's."""
    instruction, user, _ = item.turns(probe.system, probe.user)
    refusal = probe.form_for(item.form).refusal
    asks = refusal and refusal not in f"{probe.system or ''} {probe.user}"
    ending = f'If the question cannot be answered, give "{refusal}" as your answer.' if asks else ""
    own = [turn.content for turn in takewhile(lambda turn: turn.role == "system", item.history)]
    system = "\n\n".join(filter(None, [instruction, ending, *own]))
    shown = (turn for example in probe.examples for turn in example.model_dump().items())
    examples = (ChatTurn(role, fill(text, item.form.placeholders)) for role, text in shown)
    turns = [*examples, *item.history[len(own) :], ChatTurn("user", user)]
    return [ChatTurn("system", system), *turns] if system else turns


def continuation_text(probe: Probe, item: Item) -> str:
    """For a base model. The probe's `user` holds the marks of the last turn, and the earlier get the like."""
    *earlier, last = opening_turns(probe, item)
    layouts = {"system": "{}\n\n", "user": "Q: {}\n", "assistant": "A: {}\n\n"}
    return "".join(layouts[role].format(text) for role, text in earlier) + last.content
