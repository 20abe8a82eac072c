import os

import pytest
from hypothesis import HealthCheck, settings

# The tests run a process a core, and BLAS threads that wait for a busy core slow them several times.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    """No test reads or fills the user's cache of references. Downloaded models stay where they are."""
    with pytest.MonkeyPatch.context() as patch:
        cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", os.path.join(cache, "huggingface")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the browser tests and those marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        slow = {
            item for item in items if item.get_closest_marker("slow") or item.path.parent.name == "browser"
        }
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]
