import os
import random
import signal
import subprocess
import sys

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")

# A shell's background job starts with Ctrl-C ignored, and several tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def rng():
    """A seeded generator for `reference.random_tree`."""
    return random.Random(2015)


@pytest.fixture
def fresh_python():
    """Runs code in a new process, with extra environment variables, and returns what it prints."""

    def run(code, **environment):
        done = subprocess.run(
            [sys.executable, "-c", code],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def cluster(tmp_path_factory):
    """A client, and the workers' processes, each in a folder of its own."""
    distributed = pytest.importorskip("distributed")
    scheduler = distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp://", dashboard_address="127.0.0.1:0"
    )
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
    command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
    workers = [
        subprocess.Popen(command, cwd=tmp_path_factory.mktemp("worker"), stderr=subprocess.DEVNULL)
        for _ in range(2)
    ]
    try:
        with scheduler, distributed.Client(scheduler.scheduler_address, timeout=10) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
