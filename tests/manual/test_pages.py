"""Every command in the manual that needs no file of the reader's own runs, and every link leads somewhere."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("WIRETIME", ROOT / "target/release/wiretime")).resolve()
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
INPUT = re.compile(r"\.(toml|scd|dbc|pcap|pcapng)$")


def commands(page):
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        for line in block.replace("\\\n", " ").replace("cargo run --release --", "wiretime").splitlines():
            if line.startswith("wiretime ") and "|" not in line:
                yield shlex.split(line, comments=True)[1:]


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_commands(page, tmp_path):
    ran = 0
    for words in commands(page):
        words, saved_as = (words[:-2], words[-1]) if ">" in words else (words, None)
        if any(INPUT.search(word) and not (tmp_path / word).exists() for word in words[1:2]):
            continue
        done = subprocess.run([BINARY, *words], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode in (0, 1), f"{words}\n{done.stderr}"
        if saved_as:
            (tmp_path / saved_as).write_text(done.stdout, encoding="utf-8")
        ran += 1
    if not ran:
        pytest.skip("its commands need files of the reader's own")


def test_the_readme_shows_what_its_first_command_prints():
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[1]
    printed = subprocess.run([BINARY, *next(commands(PAGES[0]))], capture_output=True, text=True).stdout
    assert [line for line in shown.splitlines() if line.strip() != "..." and line not in printed.splitlines()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
