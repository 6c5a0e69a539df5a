import os
import signal

import pytest

import vhd
from tests.helpers import EXAMPLES, ROOT

ray = pytest.importorskip("ray")
SPECS = [EXAMPLES / "inventory.vhd", EXAMPLES / "lp_allocation.vhd"]


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Keeps the cluster on loopback. Its dashboard process would probe cloud metadata addresses.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    context = ray.init("local", num_cpus=2, num_gpus=0, object_store_memory=100 << 20)
    yield context.address_info["address"]
    ray.shutdown()


def test_ray_writes_the_same_bytes_though_a_worker_is_killed(cluster, tmp_path):
    done, killed = [], []

    def kill_a_worker(count):
        done.append(count)
        if sum(done) == 10:
            killed.append(ray.get(ray.remote(lambda: os.getpid()).remote()))
            os.kill(killed[0], signal.SIGKILL)

    vhd.generate(SPECS, 60, tmp_path / "ray", seed=1, workers=cluster, progress=kill_a_worker)
    vhd.generate(SPECS, 60, tmp_path / "local", seed=1)
    assert killed
    for path in (tmp_path / "local").iterdir():
        assert (tmp_path / "ray" / path.name).read_bytes() == path.read_bytes()
