#!/usr/bin/python3
"""Holds the verdict of zbrs-report against instrumentation.

BRS records a job at several periods, on the emulator of test/emulator. For the
soft source, one dense recording is thinned to several sizes.
"""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import layouts
import profiles
import thinning
import workshop
from layouts import INSTRUMENTED
from workshop import ROOT, Command, run

DENSE_RUNS = 5
KERNEL = "bookworm-backports"


@dataclass
class Case:
    program: Path
    profiled: Command
    timed: Command
    rounds: int
    periods: list[int]
    # Each is the share of the dense recording's ticks to keep.
    shares: list[float]
    # BRS records so many runs of the job, each in a process of its own.
    runs: int = 1


def make_case(name: str) -> Case:
    if name == "compiler":
        return Case(workshop.compiler(), [workshop.bitcode("patterns")],
                    [workshop.bitcode("harness")], 3,
                    [1000037, 50021, 10007, 1601], [0.04, 0.1, 0.3])
    periods, shares = [1000037, 50021, 10007], [0.004, 0.02, 0.1]
    if name == "short-runs":
        return Case(workshop.sqlite(), ["20"], ["200000"], 9, periods, [], 60)
    if name == "sqlite":
        return Case(workshop.sqlite(), ["300000"], ["200000"], 9, periods,
                    shares)
    return Case(workshop.logs("clang++", "-static-libstdc++"), ["20000"],
                ["15000"], 9, periods, shares)


def record_densely(case: Case, dense: Path) -> None:
    with dense.open("wb") as out:
        subprocess.run(["zbrs-record", "--source=soft", "-F", "5000", "-o",
                        "-", "--", *workshop.repeated(
                            DENSE_RUNS, [case.program, *case.profiled])],
                       stdout=out, stderr=subprocess.DEVNULL, check=True)


def run_on_zen3(*command: str | Path, sampling_limit: int = 100000) -> str:
    emulator, parts = ROOT / "test/emulator", ROOT / "build/zen"
    run(ROOT / "utils/install-packages.sh", "zen")
    run(emulator / "build", parts, "qemu")
    run(emulator / "build", parts, "linux", KERNEL)
    # An emulated interrupt is slow, so the kernel would lower its limit.
    return run(emulator / "boot", KERNEL, "3", "sh", "-ec", f"""
        echo {sampling_limit} >/proc/sys/kernel/perf_event_max_sample_rate
        echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
        exec "$@" """, "sh", *command)


def record_with_brs(case: Case, period: int, recording: Path) -> None:
    run_on_zen3(
        "zbrs-record", "--source=brs", "-c", str(period), "-o", recording,
        "--", *workshop.repeated(case.runs, [case.program, *case.profiled]))


def convert(program: Path, recording: Path) -> Path:
    fdata = recording.with_suffix(".fdata")
    run("zbrs-convert", program, "-p", recording, "-o", fdata, "-w",
        fdata.with_suffix(".yaml"))
    return fdata


def judge(program: Path, recording: Path) -> list[str]:
    verdict = json.loads(subprocess.check_output(
        ["zbrs-report", program, "-p", recording, "--json"]))["verdict"]
    return [f"{verdict['unseen']:.2%}", verdict["data"]]


def measure(name: str, case: Case, rounds: int | None) -> None:
    program, dense = case.program, Path(f"{name}-dense.data")
    exact = layouts.count(program, case.profiled, Path(f"{name}-exact.fdata"))
    optimised = {INSTRUMENTED: layouts.optimise(program, exact)}
    exact_edges = layouts.read_edges(exact)
    record_densely(case, dense)
    # The share of the job's branches that the recording amounts to.
    density = (profiles.sum_inside(convert(program, dense))
               / profiles.sum_inside(exact))

    recordings = {}
    for period in case.periods:
        recording = Path(f"{name}-brs-{period}.data")
        record_with_brs(case, period, recording)
        recordings[f"BRS, period {period:,}"] = recording
    for index, share in enumerate(case.shares):
        recording = Path(f"{name}-thin-{index}.data")
        thinning.thin(dense, recording, share)
        recordings[f"soft, 1 branch in {1 / (share * density):,.0f}"] = (
            recording)
    dense.unlink()

    cells = {}
    for label, recording in recordings.items():
        fdata = convert(program, recording)
        optimised[label] = recording.with_suffix(".bolt").absolute()
        run("zbrs-optimize", program, "-p", recording, "-o", optimised[label])
        unseen = profiles.unseen(layouts.read_edges(fdata), exact_edges)
        cells[label] = [f"{unseen:.2%}", *judge(program, recording)]

    gains = layouts.measure_gains(program, optimised, case.timed,
                                  rounds or case.rounds)
    workshop.print_table(
        [name, "Unseen", "Estimate", "Verdict", *layouts.GAIN_HEADING],
        [[label, *cells.get(label, [""] * 3), *gain]
         for label, gain in gains.items()])


def measure_training(rounds: int | None) -> None:
    """Has zbrs-optimize train the compiler on BRS until there is enough."""
    case = make_case("compiler")
    program = case.program
    optimised = {INSTRUMENTED: layouts.optimise(program, layouts.count(
        program, case.profiled, Path("compiler-exact.fdata")))}
    cells = {}
    for limit in 100000, 25000:
        saved, label = Path(f"trained-{limit}.fdata"), f"{limit:,}"
        # llvm-bolt is slow on the emulator, so it gets only one function
        # there, and runs again on the host. The emulator also slows the job
        # more than zbrs-optimize, so the default limit would allow fewer runs.
        log = run_on_zen3(
            "zbrs-optimize", program, "--max-training=40m", "--save-profile",
            saved, "--bolt-arg=--funcs=main", "-o", "/run/unused", "--",
            program, *case.profiled, sampling_limit=limit)
        cells[label] = [*(re.findall(r"recorded (\d+) runs", log) or ["1"]),
                        *re.findall(r"amount of data: ([a-z ]+)", log)]
        optimised[label] = saved.with_suffix(".bolt").absolute()
        run("zbrs-optimize", program, "-p", saved, "-o", optimised[label])
    gains = layouts.measure_gains(program, optimised, case.timed,
                                  rounds or case.rounds)
    workshop.print_table(
        ["Sampling limit", "Runs", "Verdict", *layouts.GAIN_HEADING],
        [[label, *cells.get(label, [""] * 2), *gain]
         for label, gain in gains.items()])


def main() -> None:
    cases = ["compiler", "sqlite", "short-runs", "logs", "training"]
    options = workshop.make_parser(__doc__, None, cases).parse_args()
    workshop.enter()
    for name in options.case or cases:
        if name == "training":
            measure_training(options.rounds)
        else:
            measure(name, make_case(name), options.rounds)


if __name__ == "__main__":
    main()
