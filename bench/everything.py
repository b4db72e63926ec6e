"""Times every command and the C API, each beside its peer or its ceiling, as Markdown tables.

Name sections to run only those. It needs an idle machine, PyTorch, timm, transformers, h5py and
pandas. --images is a folder of at least 200 photographs. --programs is a folder with the same
programs built by clang in plain/ and by faultline-cc in instrumented/, and their command lines in
commands.txt.
"""

import argparse
import itertools
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import (
    ROOT,
    Cost,
    experiment,
    measure,
    median_seconds,
    print_header,
    print_row,
)

BASE = "google/vit-base-patch16-224"
TINY = "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k"
MODEL_TYPES = ("fp32", "fp16", "bf16", "int8")
GEMM_TYPES = ("fp64", *MODEL_TYPES)
# Shapes that no tuning has used: BERT-base's and GPT-2 XL's.
SMALL_GEMM, LARGE_GEMM = "128x768x768", "1024x1600x6400"

CLASSIFY = """import sys, torch, vit_logits
torch.set_grad_enabled(False)
reference = vit_logits.load_reference(sys.argv[1])
reference.logits(vit_logits.load_pixels(sys.argv[2:], reference.resizers["pillow"]))"""

# What is timed, our figure, what it stands beside, and how the two compare.
Rows = Iterator[tuple[str, str, str, str]]


@dataclass
class Bench:
    options: argparse.Namespace
    scratch: Path

    def program(self, name: str = "faultline") -> Path:
        return Path(self.options.build, "bin", name)

    def run(self, command: str, *arguments: object) -> Cost:
        return experiment(self.program(), command, *arguments)

    def script(self, name: str, *arguments: object) -> Cost:
        return measure(sys.executable, ROOT / "bench" / name, *arguments)

    def images(self, count: int, first: bool = False) -> Path:
        """The last `count` photographs, or the first, with no labels."""
        folder = self.scratch / f"images-{count}-{first}"
        if not folder.exists():
            folder.mkdir()
            photographs = sorted(self.options.images.resolve().glob("*.[jJ][pP]*[gG]"))
            for file in photographs[:count] if first else photographs[-count:]:
                (folder / file.name).symlink_to(file)
        return folder

    def campaign(self, model: str, images: int, trials: int, *more: object) -> Cost:
        inputs = (f"model:{model}", "--images", self.images(images))
        return self.run("inject", *inputs, "-n", trials, "--sampling", "uniform", *more)


def duration(seconds: float) -> str:
    scale, unit = next(
        ((scale, unit) for scale, unit in ((1, "s"), (1e3, "ms")) if seconds * scale >= 1),
        (1e6, "µs"),
    )
    return f"{seconds * scale:.3g} {unit}"


def beside(what: str, ours: float, other: str, theirs: float) -> tuple[str, str, str, str]:
    speed = f"{theirs / ours:.3g}× as fast" if ours <= theirs else f"{ours / theirs:.3g}× as long"
    return what, duration(ours), f"{other}: {duration(theirs)}", speed


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def trial_seconds(cost: Cost) -> float:
    return float(cost.json["trial_seconds"] / cost.json["trials"])


def start_up(bench: Bench) -> Rows:
    python = median_seconds(sys.executable, "-c", "import h5py", runs=3)
    results = bench.scratch / "start.h5"
    for words in (["--version"], ["list"], ["verify", "gemm:8x8x8", "-o", results]):
        ours = median_seconds(bench.program(), *words)
        yield beside(f"`{words[0]}`, from start to end", ours, "importing h5py", python)


def inputs(bench: Bench) -> Rows:
    import torch
    import vit_logits

    one = bench.images(1)
    with torch.inference_mode():
        for name, model in (("ViT-tiny", TINY), ("ViT-base", BASE)):
            ours = min(bench.run("verify", f"model:{model}", "--images", one).seconds for _ in "12")
            peer = (sys.executable, "-c", CLASSIFY, model, *one.iterdir())
            theirs = measure(*peer, cwd=ROOT / "bench").seconds
            yield beside(f"{name}: load, and classify one image", ours, "PyTorch", theirs)

        # This model's own arithmetic is next to nothing.
        small = f"model:{ROOT}/tests/fixtures/deit-distilled"
        files = sorted(bench.images(200).iterdir())
        ours = bench.run("verify", small, "--images", bench.images(200), "-j", 1).seconds
        resize = vit_logits.load_reference(small.removeprefix("model:")).resizers["pillow"]
        theirs = seconds_of(lambda: vit_logits.load_pixels(files, resize))
        yield beside("Decode and resize an image, one core", ours / 200, "Pillow", theirs / 200)

    def calibrating(count: int) -> Cost:
        folder = bench.images(count, first=True)
        return bench.campaign(TINY, 2, 1, "--protect", "checksum", "--calibration-images", folder)

    def classifying(count: int) -> Cost:
        return bench.run("verify", f"model:{TINY}", "--images", bench.images(count))

    ours, passes = ((run(50).seconds - run(10).seconds) / 40 for run in (calibrating, classifying))
    yield beside("ViT-tiny: calibrate on one more image", ours, "classifying it", passes)


def models(bench: Bench) -> Rows:
    for name, model, dtype, images, trials in (
        ("ViT-tiny", TINY, "fp32", 10, 1000),
        ("ViT-tiny", TINY, "bf16", 10, 1000),
        ("ViT-base", BASE, "fp32", 2, 200),
    ):
        result = bench.script(
            "vit_trials.py",
            *(model, "--images", bench.images(images), "--dtype", dtype, "-n", trials),
            *("--rounds", 2, "--seconds", 3, "--search-seconds", 0.2),
            *("--faultline", bench.program()),
        ).json
        ours, theirs = (1 / result[side]["trials_per_second"] for side in ("faultline", "peer"))
        yield beside(f"{name}, {dtype}: a uniform trial", ours, "PyTorch hooks", theirs)
    for dtype in MODEL_TYPES:
        fast, naive = (
            trial_seconds(bench.campaign(TINY, 5, trials, "--dtype", dtype, *more))
            for trials, more in ((300, ()), (50, ("--naive",)))
        )
        yield beside(f"ViT-tiny, {dtype}: a uniform trial", fast, "`--naive`", naive)


def overhead(bench: Bench) -> Rows:
    cases = [("ViT-base", BASE, "fp32", 90)]
    cases += [("ViT-tiny", TINY, dtype, 20 if dtype == "fp32" else 8) for dtype in MODEL_TYPES]
    for name, model, dtype, seconds in cases:
        result = bench.run(
            *("bench", f"model:{model}", "--images", bench.images(10), "--dtype", dtype),
            *("--protect", "checksum", "--seconds", seconds),
        ).json["results"][0]
        plain, extra = result["seconds"]["value"], result["overhead"]
        yield (
            f"{name}, {dtype}: a batch with checksums",
            duration(plain * (1 + extra["value"])),
            f"without: {duration(plain)}",
            f"{extra['value']:+.1%} [{100 * extra['low']:.1f}, {100 * extra['high']:.1f}]",
        )


def gemm(bench: Bench) -> Rows:
    for dtype, shape in itertools.product(
        ("fp32", "bf16", "int8"), ("1x1600x6400", SMALL_GEMM, LARGE_GEMM)
    ):
        direct = bench.program("bench-gemm-direct-cpu")
        (result,) = measure(direct, "--dtype", dtype, "--pairs", 16, shape).json["results"]
        ours, theirs = result["seconds"], result["direct_seconds"]
        yield beside(f"GEMM {shape}, {dtype}", ours, "oneDNN", theirs)
    cases = [(SMALL_GEMM, dtype, "output") for dtype in GEMM_TYPES]
    cases += [(LARGE_GEMM, "fp32", target) for target in ("output", "input", "weight")]
    for shape, dtype, target in cases:
        words = (f"gemm:{shape}", "--dtype", dtype)
        product = bench.run("bench", *words, "--seconds", 0.2).json["results"][0]["seconds"][
            "value"
        ]
        trials = {"output": 20000, "input": 200, "weight": 200}[target]
        cost = bench.run("inject", *words, "--fault-in", target, "-n", trials)
        what = f"GEMM {shape}, {dtype}: a trial in the {target}"
        yield beside(what, trial_seconds(cost), "the product", product)


def kernels(bench: Bench) -> Rows:
    tutorial = bench.scratch / "decay.so"
    source = (f"-I{ROOT}/include", ROOT / "examples/decay.c")
    measure("cc", "-O3", "-shared", "-fPIC", *source, "-lm", "-o", tutorial)
    for name, workload, trials in (
        ("The C API's tutorial kernel", tutorial, 500),
        ("`stencil`", "stencil", 500),
        ("`lu:large`", "lu:large", 100),
    ):
        fast, naive = (
            trial_seconds(bench.run("inject", workload, "-n", trials, *more))
            for more in ((), ("--naive",))
        )
        yield beside(f"{name}: a buffer trial", fast, "`--naive`", naive)


def prediction(bench: Bench) -> Rows:
    for name, workload in (
        ("`corpus:huffman`", ["corpus:huffman"]),
        ("`cg`", ["cg", "--fault-in", "instruction"]),
    ):
        campaign = bench.run("inject", *workload, "-n", 3000).seconds
        ours = bench.run("predict", workload[0]).seconds
        yield beside(f"`predict` on {name}", ours, "3,000 trials", campaign)
    training = measure(bench.program(), "train", "built-in", "-o", bench.scratch / "trained.model")
    yield beside("`train` on the built-in programs", training.seconds, "that campaign", campaign)


def stored(bench: Bench) -> Rows:
    import h5py
    import pandas

    def read(path: Path) -> None:
        with h5py.File(path) as file:
            pandas.DataFrame(file["runs/1/trials"][:])

    trials = 2_000_000
    campaign = ("inject", f"gemm:{SMALL_GEMM}", "--protect", "checksum", "-n", trials)
    whole, merged = bench.scratch / "whole.h5", bench.scratch / "merged.h5"
    shards = [bench.scratch / f"shard-{i}.h5" for i in range(2)]
    seconds = measure(bench.program(), *campaign, "-o", whole).seconds
    for i, shard in enumerate(shards):
        measure(bench.program(), *campaign, "--shard", f"{i}/2", "-o", shard)
    reading = seconds_of(lambda: read(whole))
    yield beside(
        "`inject` and store 2 million GEMM trials", seconds, "loading them in pandas", reading
    )
    commands: dict[str, tuple[object, ...]] = {
        "`merge` their two shards": ("merge", *shards, "-o", merged),
        "`compare` them in pairs": ("compare", whole, merged),
        "`report` them as HTML": ("report", whole, "--format", "html"),
        "`report` them all as CSV": ("report", whole, "--table", "trials", "--format", "csv"),
        "`replay` one of them": ("replay", whole, trials - 1),
    }
    for what, words in commands.items():
        yield beside(what, measure(bench.program(), *words).seconds, "the same", reading)

    trained = (
        "model:" + str(ROOT / "tests/fixtures/trained"),
        "--images",
        ROOT / "tests/fixtures/images",
        *("--protect", "checksum"),
    )
    results = bench.scratch / "model.h5"
    seconds = measure(bench.program(), "inject", *trained, "-n", 100_000, "-o", results).seconds
    plan = ("plan", results, "--coverage", 0.5, "-o", bench.scratch / "plan.json")
    yield beside(
        "`plan` from 100,000 trials",
        measure(bench.program(), *plan).seconds,
        "the campaign",
        seconds,
    )


def qualification(bench: Bench) -> Rows:
    words = ("--device", "cpu:0", "--tests", "load-fp32-square", "--duration", 2, "--json")
    record = measure(bench.program(), "qualify", *words, "-o", bench.scratch, statuses=(3,)).json
    (test,) = (test for test in record["devices"][0]["tests"] if test.get("steps"))
    plain = bench.run("bench", "gemm:1024x1024x1024", "-j", 1, "--seconds", 1).json["results"][0]
    yield beside(
        "`qualify`: a checked fp32 product, one core",
        test["seconds"] / test["steps"],
        "unchecked",
        plain["seconds"]["value"],
    )


def kernel_table(bench: Bench) -> None:
    for table in (("speed", "--pairs", 20), ("trials", "-n", 600)):
        print(bench.script("hpc_kernels.py", *table, "--build", bench.options.build).output.decode())


def program_table(bench: Bench) -> None:
    folder, judging = bench.options.programs, bench.options.program_options
    common = ("--faultline", bench.program(), folder / "plain", folder / "instrumented")
    commands = (folder / "commands.txt").read_text().splitlines()
    trials = ("--rounds", 1, "-n", 500, f"--options={judging}")
    print(bench.script("program_trials.py", *trials, *common, *commands).output.decode())
    judged = (f"{judging} -- {command}" for command in commands)
    print(bench.script("prediction_cost.py", "--rounds", 3, *common, "--", *judged).output.decode())


def scaling(bench: Bench) -> Rows:
    cores = len(os.sched_getaffinity(0))
    campaigns: dict[str, Callable[[int], Cost]] = {
        "ViT-tiny": lambda jobs: bench.campaign(TINY, 10, 800, "-j", jobs),
        "ViT-base": lambda jobs: bench.campaign(BASE, 2, 100, "-j", jobs),
        "`stencil`": lambda jobs: bench.run("inject", "stencil", "-n", 3000, "-j", jobs),
        "`cg`, instructions": lambda jobs: bench.run(
            "inject", "cg", "--fault-in", "instruction", "-n", 1500, "-j", jobs
        ),
    }
    for name, campaign in campaigns.items():
        rounds = [[trial_seconds(campaign(jobs)) for jobs in (cores, 1)] for _ in range(3)]
        many, one = (statistics.median(column) for column in zip(*rounds, strict=True))
        yield beside(f"{name}: a trial on {cores} cores", many, "one core", one)
    small = bench.campaign(TINY, 20, 300)
    for what, large in (
        ("images", bench.campaign(TINY, 200, 300)),
        ("trials", bench.campaign(TINY, 20, 3000)),
    ):
        yield (
            f"ViT-tiny: ten times the {what}",
            f"{duration(large.seconds)}, {large.peak_mib:.0f} MiB",
            f"300 trials on 20 images: {duration(small.seconds)}, {small.peak_mib:.0f} MiB",
            f"{large.seconds / small.seconds:.3g}× as long",
        )


ROWS = (
    start_up,
    inputs,
    models,
    overhead,
    gemm,
    kernels,
    prediction,
    stored,
    qualification,
    scaling,
)
TABLES = (kernel_table, program_table)


def print_rows(section: Callable[[Bench], Rows], bench: Bench) -> None:
    for row in section(bench):
        print_row(*row)


def run_apart(section: Callable[[Bench], Rows], bench: Bench) -> None:
    """A command's peak memory counts that of its parent, which a peer's modules would swell."""
    process = multiprocessing.Process(target=print_rows, args=(section, bench))
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(f"the section {section.__name__} failed")


def main() -> None:
    names = [section.__name__ for section in (*ROWS, *TABLES)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(names))
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--images", type=Path, required=True)
    parser.add_argument("--programs", type=Path)
    parser.add_argument("--program-options", default="", help="how `inject` is to judge them")
    options = parser.parse_args()
    chosen = set(options.sections or names)
    if not chosen <= set(names):
        parser.error(f"the sections are {', '.join(names)}")
    if "program_table" in chosen and not options.programs:
        parser.error("program_table needs --programs")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        print_header("What", "Faultline", "Beside", "")
        for section in ROWS:
            if section.__name__ in chosen:
                run_apart(section, bench)
        for table in TABLES:
            if table.__name__ in chosen:
                print()
                table(bench)


if __name__ == "__main__":
    main()
