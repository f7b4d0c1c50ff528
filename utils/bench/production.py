#!/usr/bin/python3
"""Measures the continuous recorder: what it costs, and what it gains."""

import argparse
import bisect
import ctypes
import random
import re
import shutil
import statistics
import struct
import subprocess
import time
from pathlib import Path

import gallery
import programs
import verdict
import workshop
from services import (fresh_directory, make_cgroup, read_status, recorder,
                      recording, serving, set_suspended, start_in)
from variants import optimise, variant
from workshop import print_table, run

GAIN_HEADING = ["Speed-up", "Instrumentation's", "Share"]


def measure_compiler(rounds: int) -> None:
    program, directory = programs.Compiler(), fresh_directory("compiler.week")
    with make_cgroup() as group:
        start_in(group, workshop.repeated(
            10000, program.training(program.binary)))
        run(*recorder(group, directory, "--duration=4m"))
    output = optimise(program, "production", "--profile", directory)
    print_table(["Four minutes of", "Recorder's CPU", *GAIN_HEADING], [[
        "compiler",
        f"{read_status(directory)['cpu_seconds_total']:.1f} s",
        *gallery.compare(program, output, gallery.instrument_by_hand(program),
                         rounds)]])


def measure_generations(rounds: int) -> None:
    """Each is made from a minute of the last, which has run stripped."""
    program, week = programs.PostgreSQL(), fresh_directory("postgresql.week")
    running = program.binary
    for generation in "123":
        directory = week / generation
        with serving(program, running) as (group, pgbench):
            with recording(recorder(group, directory)):
                run(*pgbench, "-c2", "-T60")
        run("zbrs-optimize", program.binary, "--profile", directory,
            "--old-binary", week, "-o", week / f"postgres-{generation}")
        running = variant(program, f"generation{generation}")
        run("strip", week / f"postgres-{generation}", "-o", running)
    print_table(["", *GAIN_HEADING], [[
        "PostgreSQL's third generation",
        *gallery.compare(program, running, gallery.instrument_by_hand(program),
                         rounds)]])


def describe_change(values: list[float]) -> str:
    """Holds each odd value against the two beside it."""
    plain = statistics.mean(values[::2])
    changes = [(values[i] - (values[i - 1] + values[i + 1]) / 2) / plain
               for i in range(1, len(values) - 1, 2)]
    margin = 2 * statistics.stdev(changes) / len(changes) ** .5
    return f"{statistics.mean(changes):+.1%} ± {margin:.1%}"


def alternate(clients: int, seconds: int) -> list[tuple[float, list[int]]]:
    """Suspends and resumes the recorder during one pgbench. Returns the length
    and the sorted latencies of each phase; the odd ones are recorded."""
    program, logs = programs.PostgreSQL(), fresh_directory("postgresql.cost")
    times: list[float] = []
    with (serving(program, program.binary) as (group, pgbench),
          recording(recorder(group, logs / "counts")) as process,
          subprocess.Popen([*pgbench, f"-c{clients}", "-nj2", f"-T{seconds}",
                            "--log", f"--log-prefix={logs}/log"],
                           stdout=subprocess.DEVNULL) as load):
        time.sleep(5)
        while load.poll() is None:
            set_suspended(process, len(times) % 2 == 0)
            times.append(time.time())
            time.sleep(random.uniform(.1, .2))
    phases: list[list[int]] = [[] for _ in range(len(times) + 1)]
    for log in logs.glob("log.*"):
        for line in log.open():
            _, _, latency, _, second, microsecond = map(int, line.split())
            end = second + microsecond / 1e6
            phases[bisect.bisect(times, end)].append(latency)
    return [(end - start, sorted(latencies) or [0]) for start, end, latencies
            in zip(times, times[1:-2], phases[1:])]


def measure_cost(rounds: int) -> None:
    rows = []
    for clients in 2, 8:
        phases = alternate(clients, 15 * rounds)
        figures = {"transactions a second": [len(each) / seconds
                                             for seconds, each in phases]}
        for percent in 50, 99:
            figures[f"p{percent} latency, µs"] = [
                each[len(each) * percent // 100]
                for _, each in phases]
        rows += [[f"{clients} clients, {name}",
                  f"{statistics.median(values[::2]):,.0f}",
                  describe_change(values)] for name, values in figures.items()]
    print_table(["pgbench", "Plain", "Recorded"], rows)


def copy_as_another(data: bytes, number: int, path: Path) -> None:
    """Gives a file of one recording another digest; see docs/formats.md."""
    digest = data[16:32]
    data = data[:-8].replace(digest, number.to_bytes(16, "little"), 2)
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype = ctypes.c_uint64
    path.write_bytes(data + struct.pack(
        "<Q", checksum(data, ctypes.c_size_t(len(data)))))


def measure_files() -> None:
    """The files are copies of those that two other cases have left."""
    rows = []
    for program, week, counts in [
            (programs.PostgreSQL(), "postgresql.week", [10_000, 100_000]),
            (programs.Compiler(), "compiler.week", [10_000])]:
        originals = [path.read_bytes() for path in Path(week).rglob("*.zbrs")]
        many, made = fresh_directory("many"), 0
        for count in counts:
            for made in range(made + 1, count + 1):
                copy_as_another(originals[made % len(originals)], made,
                                many / f"{made}.zbrs")
            run("sync")
            log = run("time", "-f", "%e %M", "zbrs-convert", program.binary,
                      "-p", many, "--old-binary", week, "-o", "many.fdata")
            seconds, kilobytes = map(float, log.split()[-2:])
            size = count * statistics.mean(map(len, originals))
            rows.append([program.title, f"{count:,}", f"{size / 1e9:.1f} GB",
                         f"{seconds:.1f} s", f"{kilobytes / 1e3:.0f} MB"])
        shutil.rmtree(many)
    print_table(["Program", "Files", "Size", "Wall", "Memory"], rows)


def measure_soak(minutes: int) -> None:
    """The ip source takes the way of all hardware, through cgroup events."""
    directory, sources = fresh_directory("soak"), ["soft", "ip"]
    # Each turn starts 44 processes, of which 20 stay for a while.
    load = f"""while sleep .5; do
        for i in $(seq 20); do sleep 20 & grep -c int /usr/include/*.h; done
        gcc -O2 -S {workshop.INPUTS}/loads.c -o /dev/null
        echo >>{directory}/turns; done"""
    memory: dict[str, list[int]] = {source: [] for source in sources}
    with make_cgroup() as group:
        start_in(group, ["sh", "-c", load])
        recorders = [subprocess.Popen(
            recorder(group, directory / source, "--interval=1m",
                     f"--duration={minutes}m", source=source),
            stderr=subprocess.DEVNULL) for source in sources]
        # Writing 5 to clear_refs resets the peak.
        for minute in range(minutes):
            time.sleep(60 if minute else 30)
            for source, each in zip(sources, recorders):
                status = Path(f"/proc/{each.pid}/status").read_text()
                memory[source] += map(int, re.findall(r"HWM:\s*(\d+)", status))
                Path(f"/proc/{each.pid}/clear_refs").write_text("5")
        for each in recorders:
            each.wait()
    print(f"{44 * (directory / 'turns').stat().st_size:,} processes")
    sixth = max(minutes // 6, 1)
    print_table(
        ["Source", "Files", "Lost records", "Peak in each sixth, MB"],
        [[source, str(len(list((directory / source).glob("*.zbrs")))),
          f"{read_status(directory / source)['lost_records_total']:g}",
          ", ".join(str(max(memory[source][start:start + sixth]) // 1000)
                    for start in range(0, minutes, sixth))]
         for source in sources])


def measure_brs() -> None:
    """The emulator counts instructions, but its times mean nothing."""
    directory = fresh_directory("brs.week")
    script = """
        count() { perf stat -x, -e instructions -o "$@"; }
        mkdir /sys/fs/cgroup/app
        count /run/recorder zbrs-record --cgroup=app --output-dir="$0" &
        until grep -qs 'present.* 1$' "$0/status.prom"; do sleep 1; done
        count /run/service sh -c \\
          'echo $$ >/sys/fs/cgroup/app/cgroup.procs; exec "$@"' sh "$@"
        pkill -x zbrs-record; wait; cat /run/recorder /run/service"""
    log = verdict.run_on_zen3("bash", "-ec", script, directory,
                              workshop.sqlite(), "600000")
    own, service = map(int, re.findall(r"(?m)^(\d+),,instructions", log))
    print_table(
        ["Service's instructions", "Samples", "Counts file",
         "Recorder's instructions"],
        [[f"{service:,}",
          f"{read_status(directory)['samples_total']:,.0f}",
          f"{sum(each.stat().st_size for each in directory.glob('*.zbrs')):,}",
          f"{own:,} ({own / service:.2%})"]])


def main() -> None:
    cases = {
        "cost": lambda: measure_cost(options.rounds),
        "compiler": lambda: measure_compiler(options.rounds),
        "generations": lambda: measure_generations(options.rounds),
        "files": measure_files,
        "soak": lambda: measure_soak(options.minutes),
        "brs": measure_brs}
    parser = workshop.make_parser(__doc__, 6, cases)
    parser.add_argument("--minutes", type=int, default=60, help="of the soak")
    options: argparse.Namespace = parser.parse_args()
    workshop.enter("gallery")
    for name in options.case or cases:
        cases[name]()


if __name__ == "__main__":
    main()
