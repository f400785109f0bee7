import subprocess
import sys

import pytest
import wiretime


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "wiretime", *arguments], capture_output=True, encoding="utf-8")

    return run


@pytest.fixture
def cable():
    """125 B with preamble at 100 Mbit/s, and no length: each frame takes 10 us."""
    flow = {"from": "a", "to": "b", "size": "117B", "period": "1ms", "deadline": "15us"}
    link = {"between": ["a", "b"], "length": "0m"}
    return wiretime.Scenario({"duration": "10ms", "link": {"cable": link}, "flow": {"data": flow}})
