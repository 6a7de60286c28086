import os
import random
import sys

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "genc",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("genc")


@pytest.fixture(autouse=True, scope="session")
def own_state(tmp_path_factory):
    """The record of written files stays out of the developer's home."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def seeded():
    """Each test starts from the same random state, whichever tests ran before it."""
    seed_all()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Fixtures of a wider scope are made before `seeded`."""
    seed_all()


def seed_all():
    """numpy and torch are slow to import, so they are seeded only once something has them."""
    random.seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
