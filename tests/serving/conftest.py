import pytest

from tests.scripted_model import small_dataset


@pytest.fixture(scope="package")
def dataset(tmp_path_factory):
    return small_dataset(tmp_path_factory.mktemp("envs"))
