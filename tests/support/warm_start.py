"""Starting `confscreen run`, and each of its jobs, as a fork of a process that has loaded the libraries.

Imports are nine tenths of a small job's time. Each job still has a process of its own, and imports
confscreen afresh. It is no child of its run, so a test of signals or limits needs a cold start.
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

# Not huggingface_hub, which reads its settings on import, nor llama_cpp, which a test puts out of reach.
LIBRARIES = """
    filelock jinja2 matplotlib.backends.backend_agg matplotlib.backends.backend_pdf matplotlib.figure
    nbformat openai.resources.chat pandas psutil pyarrow.dataset pyarrow.parquet pydantic.main rapidfuzz
    scipy.stats smart_open snakemake.executors.local snakemake.workflow yaml
""".split()  # noqa: SIM905


def run_warm(script, arguments, output, env):
    """Like `python SCRIPT ARGUMENTS`, with both streams going to the file `output`. Returns the status."""
    return _ask(_server(), [str(script), *map(str, arguments)], output.fileno(), env)


@cache
def _server():
    """Its address. It ends with this process."""
    folder = TemporaryDirectory()
    address = str(Path(folder.name, "socket"))
    server = subprocess.Popen([sys.executable, "-P", __file__, address], stdout=subprocess.PIPE)
    atexit.register(lambda: (server.kill(), server.communicate(), folder.cleanup()))
    assert server.stdout.readline() == b"ready\n"
    return address


def _ask(address, argv, output, env):
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile() as answer:
        connection.connect(address)
        socket.send_fds(connection, [b" "], [output])
        connection.sendall(json.dumps([argv, str(Path.cwd()), dict(env)]).encode() + b"\n")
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
        _, (output,), _, _ = socket.recv_fds(self.request, 1, 1)
        process = multiprocessing.get_context("fork").Process(
            target=_execute, args=[output, *json.loads(self.rfile.readline())]
        )
        process.start()
        process.join()
        self.wfile.write(b"%d\n" % process.exitcode)


def _execute(output, argv, folder, env):
    for stream in (1, 2):
        os.dup2(output, stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")


def _serve(address):
    from snakemake.cli import get_argument_parser
    from snakemake.script import PythonScript

    def execute_script(_script, file, edit=False):
        if status := _ask(address, [file], sys.stdout.fileno(), os.environ):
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
