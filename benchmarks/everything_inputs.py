"""The files and studies that everything.py times."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(2718)
DATA = Path("data")  # a link in each case's own folder


def simulated(items, models=1, digits=2):
    """Models of rising skill, whose confidence is a noisy view of it."""
    ease = rng.normal(size=items) + np.linspace(0.5, 2, models)[:, None]
    columns = {
        "model": np.repeat([f"m{n}" for n in range(models)], items),
        "item_id": np.tile(np.arange(items), models),
        "correct": (ease + rng.logistic(size=ease.shape) > 0).ravel(),
        "confidence": (1 / (1 + np.exp(rng.normal(0, 0.5, ease.shape) - ease))).round(digits).ravel(),
    }
    return pd.DataFrame(columns)


def atlas(models):
    trials = pd.read_csv(DATA / "atlas/trials.csv")
    return pd.concat(trials.assign(model=trials.model + f" #{copy}") for copy in range(models // 33))


def saved(frame):
    """As CSV, unless its cells hold lists or objects."""
    if any(isinstance(cell, list | dict) for cell in frame.iloc[0]):
        frame.to_json(name := f"{rng.integers(10**9)}.jsonl", orient="records", lines=True)
    else:
        frame.to_csv(name := f"{rng.integers(10**9)}.csv", index=False)
    return name


def drawn(file, n):
    rows = (DATA / file).read_bytes().splitlines()
    return [json.loads(rows[at]) for at in rng.choice(len(rows), n, replace=False)]


def questions(n, distinct=5000):
    rows = drawn("triviaqa/validation.jsonl", min(n, distinct))
    return [
        {"question": f"{at}. {rows[at % distinct]['question']}", "aliases": rows[at % distinct]["aliases"]}
        for at in range(n)
    ]


def clustered(n):
    """Ten rows on each passage, and half of all rows labelled."""
    frame = simulated(n, digits=9).drop(columns="model").assign(passage=np.arange(n) // 10)
    return frame.assign(correct=frame.correct.astype(float).where(rng.random(n) < 0.5))


def messages(n):
    rows = pd.read_csv(DATA / "tasks/banking77_test.csv").sample(n, replace=True, random_state=rng)
    return [
        {"question": f"{at}. {row.text}", "answer": row.category} for at, row in enumerate(rows.itertuples())
    ]


def classified(n):
    """Wrong answers favour a few classes, so that the class says something."""
    frame, gold = simulated(n), np.array([row["answer"] for row in messages(n)])
    answer = np.where(frame.correct, gold, rng.choice(np.unique(gold)[:8], n))
    return pd.DataFrame({"gold": gold, "answer": answer, "confidence": frame.confidence})


def weighed(n):
    shares = rng.dirichlet([0.4] * 4, n)
    return pd.DataFrame({"p": shares.tolist(), "gold": ["ABCD"[rng.choice(4, p=own)] for own in shares]})


def invoices(n):
    facts = (
        {"total": int(rng.integers(10**5)) / 100, "date": f"2024-05-{1 + at % 28:02}", "seller": f"Firm {at}"}
        for at in range(n)
    )
    return [{"question": "{seller} bills {total} on {date}.".format(**own), "answer": own} for own in facts]


def extracted(n):
    frame, gold = simulated(n), [row["answer"] for row in invoices(n)]
    answers = [own if right else own | {"total": 0} for own, right in zip(gold, frame.correct, strict=True)]
    return pd.DataFrame(
        {"gold": map(json.dumps, gold), "answer": map(json.dumps, answers), "confidence": frame.confidence}
    )


def stated(aliases, row):
    return f"{aliases[0] if row.correct else 'Xyzzy'}\nConfidence: {row.confidence:.0%}"


def tokens_of(text, confidence):
    tokens = re.findall(r"\s*\S+", text)
    return tokens, (-rng.exponential(1.1 - confidence, len(tokens))).tolist()


def replied(n):
    pairs = zip(questions(n), simulated(n).itertuples(), strict=True)
    return pd.DataFrame(
        {"gold": item["aliases"], "reply": stated(item["aliases"], row)} for item, row in pairs
    )


def completed(n):
    def completion(text):
        pairs = zip(*tokens_of(text, int(text[:-1].split()[-1]) / 100), strict=True)
        content = [{"token": token, "logprob": logprob} for token, logprob in pairs]
        choice = {"message": {"content": text}, "finish_reason": "stop", "logprobs": {"content": content}}
        return {"object": "chat.completion", "choices": [choice]}

    frame = replied(n)
    return pd.DataFrame({"gold": frame.gold, "response": map(completion, frame.reply)})


def nested(n):
    records = [
        {"id": row.item_id, "output": {"confidence": row.confidence}, "grade": {"correct": row.correct}}
        for row in simulated(n).itertuples()
    ]
    Path(name := f"{n}.json").write_text(json.dumps({"run": {"results": records}}))
    return name


def server(name):
    return {"url": "http://127.0.0.1:1", "model": name}


def reply_text(item, row):
    if item.form.fields:
        values = {part.part.name: part.aliases[0] for part in item.parts}
        return json.dumps(values if row.correct else values | {"total": 0})
    if item.form.classes:
        return item.aliases[0] if row.correct else item.form.classes[row.item_id % 8]
    return stated(item.aliases, row)


def stored_study(n, models=1, condition="numeric", share=1, **settings):
    """Its store holds that share of the replies already, so no server is asked."""
    from confscreen.config.study import validate_config
    from confscreen.core.replies import Reply
    from confscreen.inference.prompts.conversation import Conversation
    from confscreen.inference.reply_store import STORE_FOLDER, ReplyStore
    from confscreen.inference.server.backend import card
    from confscreen.ingest.items.loading import study_items

    (folder := Path(f"{n}-{models}").resolve()).mkdir(exist_ok=True)
    rows = {"numeric": questions, "classify": messages, "extract": invoices}[condition](n)
    (folder / "items.json").write_text(json.dumps(rows))
    given = {"items": {"path": str(folder / "items.json")}, "conditions": [condition], **settings}
    given["models"] = {f"m{number}": server(f"m{number}") for number in range(models)}
    (folder / "config.yaml").write_text(json.dumps(given))
    config = validate_config(given)
    items = study_items(config.items, config.seed, config.needs(config.items))
    for model in config.models.values():
        store = ReplyStore(folder / STORE_FOLDER, card(model).weights)
        conversation = Conversation(model, card(model), config.probe(condition), config.seed)
        for item, row in zip(items, simulated(round(share * n)).itertuples(), strict=False):
            tokens, logprobs = tokens_of(text := reply_text(item, row), row.confidence)
            tops = [[pair] * 5 for pair in zip(tokens, logprobs, strict=True)]
            reply = Reply(text, "stop", 50, len(tokens), tokens, logprobs, tops, engine={"name": "none"})
            store.add(conversation.first(item), reply)
    return folder
