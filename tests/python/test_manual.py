"""The manual's examples run."""

import re
from pathlib import Path

import wiretime

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_python_page():
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    # Two hops at 10 Mbit/s: a frame with its preamble and gap must fit in the period of 250 us, or a queue grows.
    assert names["largest"] == "292B" and names["table"].shape == (3, 2)


def test_the_counts_example():
    (text,) = blocks("sweeps.md", "toml")
    flows = wiretime.run(wiretime.Scenario.parse(text), duration="1ms").flows
    assert flows.name.tolist() == ["sv1", "sv2", "sv3", "sv4"] + 4 * ["trip"]
