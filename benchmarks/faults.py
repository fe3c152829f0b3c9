"""The fault tests at full length: every write failing in each way, 65 kills, and the races.

    TEST_MINIO=/path/to/minio python benchmarks/faults.py

Without TEST_MINIO, the parts on MinIO (15 of the kills among them) are skipped.
"""

import os
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent.parent / "tests" / "workflow"

if __name__ == "__main__":
    os.environ["TEST_THOROUGH"] = "1"
    files = [str(TESTS / "store" / "test_faults.py"), str(TESTS / "test_survival.py")]
    sys.exit(pytest.main([*files, "--verbose", "--capture=no", *sys.argv[1:]]))
