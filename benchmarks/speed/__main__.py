"""Every speed benchmark, one after another. Run it while the machine does nothing else."""

import subprocess
import sys

from benchmarks.harness import parser_with_data

BENCHMARKS = {
    "tuning": ("data", "moses", "lists"),
    "significance": ("data",),
    "consensus": ("data",),
    "mbr": ("data", "mbrs"),
    "latency": ("data",),
    "documents": ("data",),
    "llm": (),
    "startup": ("data",),
    "first_run": ("against",),
    "release": ("data", "against", "lists"),
    "scaling": (),
    "deep_lists": ("data",),
    "lm_train": ("data", "kenlm"),
    "ibm_train": ("data",),
    "arabic": ("data",),
    "nmt": ("data", "joey"),
    "phrase": ("data", "moses_decoder"),
}
"""Each module, and the options that it is handed."""


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--moses", help="a folder that holds Moses's extractor and mert")
    parser.add_argument("--moses-decoder", help="the program `moses`")
    parser.add_argument("--kenlm", help="a folder that holds lmplz")
    parser.add_argument("--joey", help="the Python of an environment with Joey NMT")
    parser.add_argument("--mbrs", help="mbrs-decode, in an environment of its own")
    parser.add_argument("--against", help="a checkout of an earlier release, which is timed beside this one")
    parser.add_argument("--lists", help="where the large lists are kept")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    arguments = vars(parser.parse_args())
    failed = []
    for name in arguments["only"]:
        print(f"## {name}\n", flush=True)
        options = [f"--{key.replace('_', '-')}={arguments[key]}" for key in BENCHMARKS[name] if arguments[key]]
        if subprocess.run([sys.executable, "-m", f"benchmarks.speed.{name}", *options], check=False).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
