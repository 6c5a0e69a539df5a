import json

import pytest

from tests.helpers import run
from tests.mock_server import MockServer
from tests.scripted_model import ScriptedModel, small_dataset


@pytest.fixture(scope="package")
def dataset(tmp_path_factory):
    return small_dataset(tmp_path_factory.mktemp("envs"))


@pytest.fixture(scope="package")
def model(dataset):
    return ScriptedModel(dataset)


@pytest.fixture
def evaluated(dataset, tmp_path):
    """Runs `vhd eval` against a mock. The result also has the run's `rows` and the `requests`."""

    def evaluate(respond, *options, name="run"):
        folder = tmp_path / name
        with MockServer(respond) as server:
            asked = "--base-url", server.url, "--model", "m", "--retries", 0, *options
            result = run("eval", dataset.folder, "-o", folder, *asked)
        path = folder / "episodes.jsonl"
        result.rows = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
        result.folder, result.requests = folder, server.requests
        return result

    return evaluate
