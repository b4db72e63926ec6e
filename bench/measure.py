"""Runs commands for the benchmarks, and measures what they cost."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Cost:
    """Of a command and the descendants that it waited for."""

    seconds: float
    cpu_seconds: float
    peak_mib: float  # of the largest process
    output: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def measure(*command: object, statuses: tuple[int, ...] = (0,), cwd: Path | None = None) -> Cost:
    """Exits, with the command's messages, if its status is not one of `statuses`."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        words = [str(word) for word in command]
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=output, stderr=messages, cwd=cwd
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode not in statuses:
            sys.exit(f"{' '.join(words)}\n{messages.read().decode(errors='replace')}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def median_seconds(*command: object, runs: int = 5) -> float:
    return statistics.median(measure(*command).seconds for _ in range(runs))


def experiment(program: Path, command: str, *arguments: object) -> Cost:
    """Runs one command with a results file of its own, so that nothing is resumed."""
    with tempfile.TemporaryDirectory() as folder:
        return measure(program, command, "--json", "-o", f"{folder}/results.h5", *arguments)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")
