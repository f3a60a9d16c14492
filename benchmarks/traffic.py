"""A policy in front of traffic: false alarms, calls from threads, a long job with a kill, and `serve`.

All but `serve` need no model. A mock server runs in a process of its own, and a study on it makes the policy.
"""

import argparse
import csv
import json
import multiprocessing
import re
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from confscreen import Policy
from confscreen.certify.rows import Rows
from confscreen.certify.shift import FIRST_TEST, ShiftWatch, Spread, shift_in
from confscreen.config.bundled_files import RESOURCES
from confscreen.serve.front import WINDOW

COMMAND = [sys.executable, "-m", "confscreen"]
CALLERS = 32
LATENCY = 0.2  # seconds, of the mock's reply to a slow question


def continuous(rng, n):
    return rng.normal(size=n), None


def stated(rng, n):
    values = [np.nan, 0.5, 0.8, 0.9, 0.95, 1]
    return rng.choice(values, n, p=[0.05, 0.05, 0.1, 0.2, 0.4, 0.2]), None


def passages(rng, n):
    """Ten questions on each, which come together."""
    return rng.normal(size=n // 10).repeat(10) + 0.5 * rng.normal(size=n), np.arange(n) // 10


def first_alarm(spread, traffic, window):
    watch = ShiftWatch(spread, window)
    for start in range(0, len(traffic), FIRST_TEST):  # every test falls at a multiple of it
        watch.add(traffic[start : start + FIRST_TEST])
        if watch.gap:
            return watch.seen
    return None


def alarms(options):
    """Each run has its own study, and so its own error in the spread that the policy keeps."""
    rng = np.random.default_rng(options.seed)
    print(f"False alarms in {options.runs} runs of {options.rows:,} rows: check, ask --items, serve")
    for draw, n in ((continuous, 200), (continuous, 5_000), (stated, 200), (passages, 1_000)):
        counts = np.zeros(3, dtype=int)
        for _ in range(options.runs):
            (own, passage), traffic = draw(rng, n), draw(rng, options.rows)[0]
            spread = Spread.of(Rows(own, np.ones(n), passage=passage))
            raised = [shift_in(spread, traffic), *(first_alarm(spread, traffic, w) for w in (None, WINDOW))]
            counts += [alarm is not None for alarm in raised]
        print(
            f"  {draw.__name__}, {n:,} certifying rows:", ", ".join(f"{c / options.runs:.1%}" for c in counts)
        )
    print("Shifts of a normal signal that are noticed within 5,000 rows, and the median row of the alarm")
    for n in (200, 1_000):
        for shift in (0.25, 0.5, 1):
            spreads = (Spread.of(Rows(rng.normal(size=n), np.ones(n))) for _ in range(options.runs))
            rows = [first_alarm(spread, rng.normal(-shift, size=5_000), None) for spread in spreads]
            found = list(filter(None, rows))
            when = f", at row {median(found):,.0f}" if found else ""
            print(f"  {n:,} certifying rows, by {shift} SD: {len(found) / len(rows):.0%}{when}")


class Mock(BaseHTTPRequestHandler):
    """It notes each question in a file, as it comes."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        self.server.notes.write(f"{question}\n".encode())
        time.sleep(LATENCY if "slow" in question else 0)
        number = int(re.search(r"\d+", question)[0])
        sure, chance = (0.01 + number * 0.618034) % 1, number * 0.414214 % 1
        text = "Lima" if chance < 0.4 + sure else "Quito"
        tokens = [{"token": text, "logprob": sure - 1, "top_logprobs": []}]
        choice = {"message": {"content": text}, "finish_reason": "stop", "logprobs": {"content": tokens}}
        status, body = 200, {"model": "mock", "choices": [choice]}
        if "long" in question:
            status, body = 400, {"error": {"message": "The prompt is over the context length."}}
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """A killed job leaves its connections broken."""


@contextmanager
def mock_study():
    """Yields a folder with a study's results, and the mock's address."""
    with TemporaryDirectory() as name, Server(("127.0.0.1", 0), Mock) as server:
        folder, url = Path(name), f"http://127.0.0.1:{server.server_port}"
        server.notes = (folder / "asked").open("ab", buffering=0)
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        process.start()
        items = ({"question": f"Question {n}?", "aliases": ["Lima"]} for n in range(600))
        (folder / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
        config = {"items": {"path": "items.jsonl"}, "models": {"m": {"url": url, "model": "m"}}}
        (folder / "config.yaml").write_text(json.dumps(config | {"conditions": ["short_answer"]}))
        subprocess.run(
            [*COMMAND, "run", folder, "--until", "write_policies"], check=True, capture_output=True
        )
        yield folder, url
        process.terminate()


def timed(call, arguments):
    with ThreadPoolExecutor(CALLERS) as pool:
        start = time.perf_counter()
        list(pool.map(call, arguments))
        return time.perf_counter() - start


def compare(name, rival, pairs):
    """The first pair loads everything, and is left out."""
    ours, theirs = zip(*pairs[1:], strict=True)
    ratios = sorted(own / other for own, other in pairs[1:])
    print(
        f"{name}: {median(ours):.2f} s, against {median(theirs):.2f} s for {rival}. "
        f"The ratio's median is {median(ratios):.2f}, and its range {ratios[0]:.2f}-{ratios[-1]:.2f}."
    )


def calls(options, folder, url):
    import openai

    policy, client = (
        Policy.load(folder / "results/policies/m.json"),
        openai.OpenAI(base_url=url, api_key="none"),
    )
    questions = [f"A slow question {n}?" for n in range(2 * CALLERS)]
    requests = list(map(policy.request, questions))
    pairs = [
        (timed(policy.ask, questions), timed(lambda own: client.chat.completions.create(**own), requests))
        for _ in range(1 + options.repeats)
    ]
    compare(f"{len(questions)} calls of ask on {CALLERS} threads", "the bare client", pairs)


def bulk(options, folder, _url):
    """One row in a hundred is bad: in turn, not JSON, with no question, and too long for the server."""
    bad = ['{"question": "Cut', '{"question": ""}', '{"question": "A long question NUMBER?"}']
    for n in (options.rows // 10, options.rows):
        good = ({"id": f"t{k}", "question": f"Question {k}?", "ticket": "x" * 200} for k in range(n))
        lines = [json.dumps(row) for row in good]
        for count, place in enumerate(range(50, n, 100)):
            lines[place] = bad[count % 3].replace("NUMBER", str(place))
        (items := folder / f"{n}.jsonl").write_text("\n".join(lines))
        (folder / "asked").write_text("")
        out, start = folder / f"{n}.csv", time.perf_counter()
        command = [*COMMAND, "ask", folder / "results/policies/m.json", "--items", items, "--out", out]
        peak = max(peak_of(command, out, kill_at=200 * n), peak_of(command, out))
        asked = Counter((folder / "asked").read_text().splitlines())
        with out.open(newline="") as file:
            rows = [(row["id"], bool(row["error"])) for row in csv.DictReader(file)]
        in_order = all(error or name == f"t{k}" for k, (name, error) in enumerate(rows))
        print(
            f"{n:,} rows: {len(rows):,} written, {'in' if in_order else 'OUT OF'} order, "
            f"{sum(error for _, error in rows):,} with an error. "
            f"{asked.total() - len(asked)} requests repeated after the kill. "
            f"At most {peak / 2**20:.0f} MB, in {time.perf_counter() - start:.0f} s."
        )


def peak_of(command, out, kill_at=None):
    """The command's most memory. It is killed once its output has `kill_at` bytes."""
    peak = 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            if kill_at and out.exists() and out.stat().st_size > kill_at:
                process.kill()
            time.sleep(0.1)
    assert process.returncode == (-9 if kill_at else 0), process.returncode
    return peak


def serve(options):
    lines = (RESOURCES / "items.jsonl").read_text().splitlines()
    questions = [json.loads(line)["question"] for line in lines[: CALLERS * (1 + options.repeats)]]
    command = [*COMMAND, "serve", options.policy, "--port=0", f"--threads={options.threads}"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
        Policy.load(options.policy, threads=options.threads) as policy,
    ):
        url = next(line for line in process.stderr if line.startswith("Serving")).split()[-1]

        def post(question):
            body, headers = json.dumps({"question": question}).encode(), {"Content-Type": "application/json"}
            return opener.open(urllib.request.Request(f"{url}/ask", body, headers)).read()

        lots = [questions[start : start + CALLERS] for start in range(0, len(questions), CALLERS)]
        pairs = [(timed(post, lot), timed(policy.ask_all, [lot])) for lot in lots]
        process.terminate()
    compare(f"{CALLERS} requests to serve", "ask_all", pairs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["alarms", "calls", "bulk", "serve"])
    parser.add_argument("--rows", type=int, default=50_000, help="of a stream, or of the long job")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--policy", default="tests/stored/policy-1-combined.json", help="for local weights")
    options = parser.parse_args()
    if "alarms" in options.parts:
        alarms(options)
    if on_mock := [part for part in (calls, bulk) if part.__name__ in options.parts]:
        with mock_study() as study:
            for part in on_mock:
                part(options, *study)
    if "serve" in options.parts:
        serve(options)
