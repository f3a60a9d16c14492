"""Keeping a cell to the replies of one model, when its server begins to report another."""

from collections.abc import Iterable

from confscreen.config.models import Model
from confscreen.core.replies import Reply
from confscreen.errors import UserError


class OneModel:
    """The model is the one that `served_as` names or, without that, the one that the first reply reports."""

    def __init__(self, model: Model) -> None:
        self._model, self._names = model, model.served_as

    def learn(self, stored: Iterable[Reply | None]) -> None:
        if self._model.url and not self._names:
            name = next((reply.served_as for reply in stored if reply and reply.served_as), None)
            self._names = (name,) if name else ()

    def see(self, reply: Reply) -> None:
        self.learn([reply])
        if reply.served_as and reply.served_as not in self._names:
            names = [*self._names, reply.served_as]
            raise UserError(
                f"{self._model.source} has replied as {names[0]!r:.80} and as {names[-1]!r:.80}, and a study "
                "does not pool two models. To ask all items anew, give the model a new `revision`. "
                f"If both names are of the same weights, give it `served_as: {names!r:.400}`."
            )
