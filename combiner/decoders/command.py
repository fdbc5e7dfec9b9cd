"""Running someone else's decoder, and keeping its lists so that a killed run can resume."""

import hashlib
import json
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nbest.compute.programs import Program, split_command
from nbest.errors import InputError, log
from nbest.files.reading import FilePath
from nbest.files.writing import write_lines
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.pool.pool import Corpus

PLACEHOLDER = "{weights}"
_SYSTEM = "decoder"
_SHELL_WORDS = {"|", "<", ">", ">>", "2>", "2>&1", "&&", "||", ";"}


class DecoderCommand:
    def __init__(
        self, command: str, references: Sequence[FilePath], reading: ReadOptions, output: FilePath, jobs: int | None
    ) -> None:
        """The rounds' files go in a folder beside `output`. Making one checks the command and writes nothing."""
        if output == "-" or (Path(output).exists() and not Path(output).is_file()):
            raise InputError("tuning a decoder keeps its rounds beside the model", hint="Give -o a file.")
        if streams := [path for path in references if not Path(path).is_file()]:
            problem = "is not a regular file" if streams[0] == "-" or Path(streams[0]).exists() else "does not exist"
            raise InputError(problem, path=streams[0], hint="Give --ref a file, which each round reads again.")
        self.arguments, self.references, self.jobs = _split(command), references, jobs
        # As in Moses, each derivation of a text counts.
        self.reading = reading.over(ReadOptions(duplicates="keep"))
        self.folder = Path(f"{output}.rounds").absolute()

    def decode(self, weights: Sequence[str], number: int) -> Corpus:
        """The list for these lines of a weights file. One that the same command gave for them before is read again."""
        key = hashlib.sha256(json.dumps([self.arguments, list(weights)]).encode()).hexdigest()[:12]
        kept = self.folder / f"round{number}.{key}.nbest"
        if kept.exists():
            log.info(f"round {number}: resuming with {kept}")
            return self._read(kept)
        self.folder.mkdir(exist_ok=True)
        weights_file, printed = (self.folder / f"round{number}.{suffix}" for suffix in ("weights", "out"))
        write_lines(weights_file, weights)
        printed.unlink(missing_ok=True)  # the decoder of a killed run may still be writing to it
        arguments = [argument.replace(PLACEHOLDER, str(weights_file)) for argument in self.arguments]
        with printed.open("wb") as file:
            program = Program(arguments, f"in round {number} the decoder", subprocess.DEVNULL, file)
        hint = f"It must print its n-best list on standard output. It was run as: {shlex.join(arguments)}"
        try:
            if program.process.wait():
                raise program.failure(program.ending(), hint)
            if not printed.stat().st_size:
                raise program.failure("printed nothing", hint)
        finally:
            program.stop()
        corpus = self._read(printed)
        printed.replace(kept)
        return corpus

    def forget(self) -> None:
        """Remove the rounds. Nothing tells whether the decoder's own files change, so a later run must not use them."""
        for suffix in ("weights", "out", "nbest"):
            for path in self.folder.glob(f"round[0-9]*.{suffix}"):
                path.unlink()
        with suppress(OSError):
            self.folder.rmdir()

    def _read(self, path: Path) -> Corpus:
        return load_corpus(Inputs.of({_SYSTEM: path}, self.references), self.reading, self.jobs)


def _split(command: str) -> list[str]:
    arguments = split_command(command, "the command")
    if not any(PLACEHOLDER in argument for argument in arguments):
        raise InputError(f"the command has no {PLACEHOLDER}", hint="Write it where the weights file's path belongs.")
    if words := [argument for argument in arguments if argument in _SHELL_WORDS]:
        hint = f"""Give a script, or: sh -c 'decoder -f "$0" < dev.src' {PLACEHOLDER}"""
        raise InputError(f"the command has {words[0]!r}, but is run without a shell", hint=hint)
    if not shutil.which(arguments[0]):
        raise InputError("is not a program that can be run", path=arguments[0], hint="Check the command.")
    return arguments
