import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest


class Sample:
    """Synthetic references, and outputs that get a chosen share of their words wrong."""

    def __init__(self, segments=60):
        self.random = np.random.default_rng(7)
        lengths = self.random.integers(5, 20, segments)
        self.reference = [" ".join(f"w{word}" for word in self.random.integers(200, size=size)) for size in lengths]

    def output(self, errors):
        return [
            " ".join("wrong" if self.random.random() < errors else word for word in line.split())
            for line in self.reference
        ]


@pytest.fixture
def sample():
    return Sample()


@pytest.fixture
def files(sample, write):
    """Arguments that list a poor, a good and another poor system, and the reference."""
    systems = [write(f"{name}.txt", sample.output(errors)) for name, errors in (("A", 0.3), ("B", 0.1), ("C", 0.3))]
    return [*systems, "--ref", write("ref.txt", sample.reference)]


@pytest.fixture
def write_explanations(write):
    def write_records(texts, systems, **fields):
        records = (
            {"id": number, "system": system, "rank": 0, "text": text, "score": 1.0, **fields}
            for number, (text, system) in enumerate(zip(texts, systems, strict=True))
        )
        return write("why.jsonl", map(json.dumps, records))

    return write_records


@pytest.fixture
def browse(tmp_path):
    """Open a page from a file in Chromium. Gives the page after its scripts have run, and the console's lines."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []

    def open_page(html):
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        command = ["chromium", *flags, "--enable-logging=stderr", "--dump-dom", (tmp_path / "report.html").as_uri()]
        opened = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
        return opened.stdout, re.findall(".*:CONSOLE.*", opened.stderr)

    return open_page
