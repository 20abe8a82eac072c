import math

import pytest

from oracle.ensembles import routes


@pytest.fixture(scope="module", params=["numpy", pytest.param("compiled", marks=pytest.mark.slow)])
def route(request):
    """Sends inputs of every size by one route. Slow, since a fresh checkout compiles the kernel first."""
    if request.param == "compiled":
        pytest.importorskip("numba")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routes, "COMPILED_FROM", 0 if request.param == "compiled" else math.inf)
        yield request.param
