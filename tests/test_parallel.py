import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from footfall.parallel import Job, batches_of, one_blas_thread


def blas_threads():
    return min(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")


def test_an_interrupted_job_gives_the_callers_blas_threads_back():
    job = Job("Echoing", lambda rows: [rows], (), lambda rows: [rows], batches_of(np.arange(9), 1))
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with one_blas_thread():
            next(results := job.results())
        assert blas_threads() == 1  # its threads may still be at work
        results.close()  # as when a notebook lets go of a Ctrl-C's traceback
        assert blas_threads() == before
