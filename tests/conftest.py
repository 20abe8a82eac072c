import os

from hypothesis import HealthCheck, settings

# The tests run a process a core, and BLAS threads that wait for a busy core slow them several times.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("seeded")
