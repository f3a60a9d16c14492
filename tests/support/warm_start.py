"""Starting `confscreen run`, its workers and its scripts as forks of a process that has loaded the libraries.

Imports are half of a small study's time. Each still has a process of its own, and imports confscreen
afresh. It is no child of its run, so a test of signals or limits needs a cold start.
"""

import atexit
import gc
import inspect
import json
import multiprocessing
import os
import runpy
import socket
import socketserver
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

# Not huggingface_hub, which reads its settings on import, nor llama_cpp, which a test puts out of reach.
LIBRARIES = """
    filelock jinja2 matplotlib.backends.backend_agg matplotlib.backends.backend_pdf matplotlib.figure
    nbformat openai.resources.chat pandas psutil pyarrow.dataset pyarrow.parquet pydantic.main rapidfuzz
    scipy.stats smart_open snakemake.executors.local snakemake.workflow yaml
""".split()  # noqa: SIM905
WORKER = "worker"


def run_warm(script, arguments, output, env):
    """Like `python SCRIPT ARGUMENTS`, with both streams going to the file `output`. Returns the status."""
    return _Fork(_server(), [str(script), *map(str, arguments)], [output.fileno()], env).wait()


@cache
def _server():
    """Its address. It ends with this process."""
    folder = TemporaryDirectory()
    address = str(Path(folder.name, "socket"))
    server = subprocess.Popen([sys.executable, "-P", __file__, address], stdout=subprocess.PIPE)
    atexit.register(lambda: (server.kill(), server.communicate(), folder.cleanup()))
    assert server.stdout.readline() == b"ready\n"
    return address


class _Fork:
    """`files` are the descriptors of its output and, for a worker, of its pipe."""

    def __init__(self, address, argv, files, env):
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(address)
        socket.send_fds(self._connection, [b" "], files)
        self._connection.sendall(json.dumps([argv, str(Path.cwd()), dict(env)]).encode() + b"\n")

    def wait(self):
        with self._connection, self._connection.makefile() as answer:
            return int(answer.readline())


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = max_children = 256
    parent = os.getppid()

    def service_actions(self):
        super().service_actions()
        if os.getppid() != self.parent:  # the worker was killed
            sys.exit()


class _Starter(socketserver.StreamRequestHandler):
    def handle(self):
        _, files, _, _ = socket.recv_fds(self.request, 1, 2)
        process = multiprocessing.get_context("fork").Process(
            target=_execute, args=[self.server.server_address, files, *json.loads(self.rfile.readline())]
        )
        process.start()
        for file in files:
            os.close(file)
        process.join()
        self.wfile.write(b"%d\n" % process.exitcode)


def _execute(address, files, argv, folder, env):
    for stream in (1, 2):
        os.dup2(files[0], stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = argv
    workers = import_module("confscreen.pipeline.workers")
    if argv == [WORKER]:
        return workers.serve(files[1])

    def start_worker(_command, pass_fds, env):
        return _Fork(address, [WORKER], [sys.stdout.fileno(), *pass_fds], env)

    workers.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start_worker})
    return runpy.run_path(argv[0], run_name="__main__")


def _serve(address):
    from snakemake.cli import get_argument_parser
    from snakemake.script import PythonScript

    def execute_script(_script, file, edit=False):
        if status := _Fork(address, [file], [sys.stdout.fileno()], os.environ).wait():
            raise subprocess.CalledProcessError(status, file)

    for name in LIBRARIES:
        import_module(name)
    PythonScript.execute_script = execute_script
    get_argument_parser()  # finds Snakemake's plugins
    inspect.getmodule(inspect.currentframe())  # indexes the modules, which pydantic would do in each fork
    gc.freeze()  # or each fork's first collection would copy every page
    with _Server(address, _Starter) as server:
        print("ready", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    _serve(sys.argv[1])
