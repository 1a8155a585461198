"""What the deploying workflow tests when the hub refuses its download."""

import os
import subprocess
import sys

from tools.environment import ROOT


def test_only_the_tests_that_need_the_download_are_skipped():
    chosen = "test_smollm2_says_paris or test_a_key_guards_the_api"
    command = [sys.executable, "-m", "pytest", "-q", "-rs", "-k", chosen, "tests/unit/server"]
    without = os.environ | {"TABTHINK_WITHOUT_HUB": "1"}
    said = subprocess.run(command, cwd=ROOT, env=without, capture_output=True, text=True, check=False).stdout
    assert "1 passed, 1 skipped" in said, said
