"""A question that is a list of chat messages."""

from dataclasses import replace
from typing import Any

from confscreen.core.items import ChatTurn
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import QUESTION_NAMES
from confscreen.ingest.items.prompt_columns import unprinted
from confscreen.tables.table import Table, as_text

# OpenAI's names, and those of ShareGPT and LangChain.
ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "ai", "model"), "assistant"),
}
Chat = tuple[ChatTurn, ...]


def questions_in(table: Table, column: str) -> list[tuple[str | None, Chat]]:
    """Each row's question, and the turns before it."""
    questions: list[tuple[str | None, Chat]] = []
    for index, cell in enumerate(table.values(column)):
        chat = _chat(cell, table, index)
        if chat and chat[-1].role != "user":
            raise UserError(
                f"{table.where(index)}: the chat ends with a turn of the {chat[-1].role}. "
                "End it with the user's turn that the model is to answer."
            )
        questions.append(
            (chat[-1].content, chat[:-1])
            if chat
            else (None if isinstance(cell, list) and not cell else as_text(cell), ())
        )
    return questions


def with_last_turns_as_answers(table: Table) -> Table:
    """As in a file for fine-tuning, whose chats all end in the right reply. The table has no gold answers."""
    column = table.find(*QUESTION_NAMES)
    chats = [_chat(cell, table, index) for index, cell in enumerate(table.values(column))] if column else []
    if not (column and chats and all(chat and chat[-1].role == "assistant" for chat in chats)):
        return table
    asked = [[turn._asdict() for turn in chat[:-1]] for chat in chats]
    return replace(table, columns=table.columns | {column: asked, "answer": [c[-1].content for c in chats]})


def _chat(cell: Any, table: Table, index: int) -> Chat:
    """Empty for anything but a list of messages."""
    messages = unprinted(cell)
    if not isinstance(messages, list) or not any(isinstance(m, dict) and _role(m) for m in messages):
        return ()
    return tuple(
        _turn(message, f"{table.where(index)}, message {n}") for n, message in enumerate(messages, 1)
    )


def _role(message: dict[str, Any]) -> Any:
    return message.get("role") or message.get("from")


def _turn(message: Any, where: str) -> ChatTurn:
    role = ROLES.get(str(_role(message)).strip().lower()) if isinstance(message, dict) else None
    if role is None or message.get("tool_calls"):
        raise UserError(
            f"{where} is no plain turn of the system, user or assistant. Write it as one, in text."
        )
    content = message.get("content", message.get("value"))
    parts = [
        p.get("text") if isinstance(p, dict) else p
        for p in (content if isinstance(content, list) else [content])
    ]
    if None in parts or not (text := "\n".join(filter(None, map(as_text, parts)))):
        raise UserError(f"{where} is empty, or holds something other than text. Give it a text as `content`.")
    return ChatTurn(role, text)
