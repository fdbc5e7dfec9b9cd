"""Make report.png, the top of the demo's HTML report. Needs `chromium` on the PATH."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

WIDTH, HEIGHT = 1100, 906


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with tempfile.TemporaryDirectory() as scratch:
        demo = Path(scratch) / "demo"
        subprocess.run([sys.executable, "-m", "combiner", "demo", "-o", demo], check=True)
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
        flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={scratch}/profile"]
        flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        flags += ["--hide-scrollbars", f"--window-size={WIDTH},{HEIGHT}"]
        picture = Path(__file__).resolve().with_name("report.png")
        command = [chromium, *flags, f"--screenshot={picture}", (demo / "report.html").as_uri()]
        subprocess.run(command, check=True, capture_output=True)
        print(f"Wrote {picture}")


if __name__ == "__main__":
    main()
