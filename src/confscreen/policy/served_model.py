"""Noticing that a server is no longer the one that a policy was certified on."""

import logging

from confscreen.core.replies import ItemReplies
from confscreen.errors import one_line
from confscreen.policy.file_format import Prompting

MOST_NAMED = 10  # some hosts have a fingerprint for each machine

log = logging.getLogger(__name__)


class ServedModel:
    """Compares what a server reports with what it reported to the study, where that is known."""

    def __init__(self, prompting: Prompting | None, also_named: str | None) -> None:
        known = prompting.model.served_as if prompting else ()
        self._names = (*known, *filter(None, [also_named]))
        self._fingerprints = prompting.fingerprints if prompting else ()
        self.other_models: list[str] = []
        self.new_fingerprints: list[str] = []

    def objection(self, replies: ItemReplies) -> str | None:
        """Why no promise covers these replies, if that is so."""
        for reply in filter(None, (replies.first, replies.rating, *replies.samples)):
            name, fingerprint = reply.served_as, str(reply.engine.get("version") or "")
            if self._names and name and name not in self._names:
                reason = f"the server reports the model {name!r:.80}, not {self._names[0]!r:.80}"
                remedy = "Run a new study or, if the weights are the same, give that name as --served-as."
                _note(self.other_models, name, f"The policy abstains: {reason}. {remedy}")
                return reason
            if self._fingerprints and fingerprint and fingerprint not in self._fingerprints:
                _note(
                    self.new_fingerprints,
                    fingerprint,
                    f"The server has a new fingerprint, {fingerprint!r:.80}. Hosts change it often, so the "
                    "policy goes on. Test it with `confscreen check`.",
                )
        return None


def _note(seen: list[str], name: str, warning: str) -> None:
    if name[:200] not in seen and len(seen) < MOST_NAMED:
        seen.append(name[:200])
        log.warning("%s", one_line(warning))
