import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

# Kernels check no bounds unless asked, and one that was cached without checks would be reused without them.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
OWN_CACHE = None if "NUMBA_CACHE_DIR" in os.environ else tempfile.mkdtemp(prefix="keysift-tests-")
if OWN_CACHE:
    os.environ["NUMBA_CACHE_DIR"] = OWN_CACHE

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_unconfigure():
    if OWN_CACHE:
        shutil.rmtree(OWN_CACHE, ignore_errors=True)


@pytest.fixture(scope="session")
def base_model():
    from support import BASE_LABELS, BASE_TEXTS

    import keysift

    return keysift.train(BASE_TEXTS, BASE_LABELS)


@pytest.fixture(scope="session")
def review_model():
    from support import sample_reviews

    import keysift

    return keysift.train(*sample_reviews())


@pytest.fixture(scope="session")
def tagging_model():
    from support import topic_texts

    import keysift

    return keysift.train(*topic_texts(4, 40, multilabel=True))
