"""The programs of the gallery: how each is built, trained, tested and timed.

A variant is a copy of a program's binary, in the same directory.
"""

import os
import re
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import debian
import workshop
from workshop import INPUTS, Command, run

JOBS = os.cpu_count() or 1
RELOCS = "-Wl,--emit-relocs"


def build_once(tree: Path, script: str) -> None:
    workshop.make(f"{tree.name}.log", lambda log: log.write_text(
        run("env", "-C", tree, "sh", "-ec", script)))


def try_run(*command: str | Path) -> str:
    """Returns both streams of a command that may fail."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          errors="replace").stdout


@contextmanager
def replaced(binary: Path, variant: Path) -> Iterator[None]:
    """For a test suite that knows the binary by its name."""
    kept = binary.rename(binary.with_name(f"{binary.name}.kept"))
    try:
        shutil.copy(variant, binary)
        yield
    finally:
        kept.rename(binary)


def loading(variant: Path, soname: str) -> Command:
    """Starts a command whose programs load a variant of a library."""
    directory = variant.with_name(f"{variant.name}.links")
    directory.mkdir(exist_ok=True)
    if not (directory / soname).is_symlink():
        (directory / soname).symlink_to(variant)
    return ["env", f"LD_LIBRARY_PATH={directory}"]


class Program(ABC):
    title: str
    binary: Path
    # What starts each command that runs the program.
    launcher: Command = []

    @abstractmethod
    def training(self, variant: Path) -> Command:
        pass

    @abstractmethod
    def other_work(self, variant: Path) -> Command:
        pass

    @abstractmethod
    def test(self, variant: Path, names: set[str]) -> dict[str, bool]:
        """Runs at least the named tests, or all; says whether each passed."""

    def workload_flags(self) -> Command:
        """What zbrs-optimize is told after the binary's name."""
        return ["--", *self.training(self.binary)]


class CPython(Program):
    def __init__(self, name: str = "cpython", configure: str = "") -> None:
        self.tree = debian.unpack("python3.11", name)
        build_once(self.tree, f"./configure LDFLAGS={RELOCS} {configure}; "
                              f"make -j{JOBS}")
        self.title = f"CPython {debian.version_of(self.tree)}"
        self.binary = self.tree / "python"

    def interpreter(self, variant: Path) -> Command:
        return [variant]

    def training(self, variant: Path) -> Command:
        return [*self.interpreter(variant), "-m", "test", "--pgo"]

    def other_work(self, variant: Path) -> Command:
        return ["env", "PYTHONHASHSEED=0", *self.interpreter(variant), "-m",
                "lib2to3", "-pe",
                *(self.tree / "Lib" / name for name in ["asyncio", "email"])]

    def test(self, variant: Path, names: set[str]) -> dict[str, bool]:
        with replaced(self.binary, variant):
            # Many of the tests sleep, and those of VSOCK hang in some guests.
            log = try_run("env", "-C", self.tree, "./python", "-m", "test",
                          f"-j{3 * JOBS}", "--timeout=900", "--ignore=*VSOCK*",
                          *sorted(names))
        return {name: result == "passed" for name, result in
                re.findall(r"(?m)^\d.*\] (test\S+) (\w+)", log)
                if result != "skipped"}


class SharedCPython(CPython):
    def __init__(self, name: str = "cpython-shared",
                 configure: str = "") -> None:
        super().__init__(name, "--enable-shared LDFLAGS_NODIST=-Wl,-rpath,$PWD"
                               f" {configure}")
        self.title += ", shared"
        self.binary = self.tree / "libpython3.11.so.1.0"

    def interpreter(self, variant: Path) -> Command:
        return [*loading(variant, self.binary.name), self.tree / "python"]


class Jq(Program):
    def __init__(self, name: str = "jq", configure: str = "") -> None:
        self.tree = debian.unpack("jq", name, patched=True)
        build_once(self.tree, f"""
            autoreconf -i
            ./configure --disable-docs --disable-static LDFLAGS={RELOCS} \\
              {configure}
            make -j{JOBS}""")
        self.title = f"jq {debian.version_of(self.tree)}"
        self.binary = (self.tree / ".libs/libjq.so.1").resolve()

    def jq(self, variant: Path, *arguments: str | Path) -> Command:
        return [*loading(variant, "libjq.so.1"), self.tree / ".libs/jq",
                *arguments]

    def documents(self, name: str) -> Path:
        return workshop.make(f"{name}.json", lambda output: output.write_text(
            run(*self.jq(self.binary, "-ncf", INPUTS / f"make-{name}.jq"))))

    def training(self, variant: Path) -> Command:
        return self.jq(variant, "-scf", INPUTS / "users.jq",
                       self.documents("users"))

    def other_work(self, variant: Path) -> Command:
        return self.jq(variant, "-ncf", INPUTS / "orders.jq",
                       self.documents("orders"))

    def test(self, variant: Path, names: set[str]) -> dict[str, bool]:
        tests = self.tree / "tests"
        return {name: subprocess.run(
            self.jq(variant, "-L", tests / "modules", "--run-tests",
                    tests / f"{name}.test"),
            capture_output=True).returncode == 0
            for name in ["base64", "jq", "onig", "optional"]}


class PostgreSQL(Program):
    # It refuses to run as root.
    launcher = [] if os.geteuid() else [
        "unshare", "--map-user=nobody", "--map-group=nogroup"]

    def __init__(self, name: str = "postgresql", configure: str = "",
                 oldest: bool = False) -> None:
        self.tree = debian.unpack("postgresql-15", name, oldest=oldest)
        self.bin = self.tree / "prefix/bin"
        build_once(self.tree, f"""
            ./configure --prefix="$PWD/prefix" --without-readline \
              LDFLAGS_EX={RELOCS} {configure}
            make -j{JOBS} install""")
        self.title = f"PostgreSQL {debian.version_of(self.tree)}"
        self.binary = self.bin / "postgres"
        self.template = workshop.make(f"{name}.template", self.make_template)

    def make_template(self, data: Path) -> None:
        run(*self.launcher, self.bin / "initdb", "--no-sync", data)
        with open(data / "postgresql.conf", "a") as settings:
            settings.write("listen_addresses = ''\nfsync = off\n"
                           "unix_socket_directories = '.'\n")
        run(*self.launcher, *self.serve(self.binary, data, "-i -s 5"))

    def fresh_data(self, variant: Path) -> Path:
        data = Path(f"{variant.name}.data").absolute()
        shutil.rmtree(data, ignore_errors=True)
        return Path(shutil.copytree(self.template, data))

    def client(self, name: str, data: Path, flags: str = "") -> str:
        return shlex.join([f"{self.bin}/{name}", "-h", str(data),
                           *flags.split()])

    def serve(self, variant: Path, data: Path, load: str) -> Command:
        """The clients are no children, so their CPU time is left out."""
        return ["sh", "-c", f"""
            ( (until {self.client("pg_isready", data, "-q")}; do sleep .1; done
               {self.client("pgbench", data, f"{load} postgres")} &&
                 kill $$ || kill -KILL $$) & )
            exec "$0" -D "$1" """, variant, data]

    TRAINING = "-c 2 -t 10000"

    def training(self, variant: Path) -> Command:
        return self.serve(variant, self.fresh_data(variant), self.TRAINING)

    def workload_flags(self) -> Command:
        data = self.fresh_data(self.binary)
        return ["--ready", self.client("pg_isready", data), "--load",
                self.client("pgbench", data, f"{self.TRAINING} postgres"),
                "--", self.binary, "-D", data]

    def other_work(self, variant: Path) -> Command:
        return self.serve(variant, self.fresh_data(variant),
                          f"-n -t 10000 --random-seed=1 -f {INPUTS}/bank.sql")

    def test(self, variant: Path, names: set[str]) -> dict[str, bool]:
        with replaced(self.tree / "src/backend/postgres", variant):
            log = try_run(*self.launcher, "make", "-C", self.tree, "check")
        return {name: result == "ok" for name, result in
                re.findall(r"(\S+) +\.\.\. (\w+)", log)}


class Compiler(Program):
    def __init__(self, version: int = 22) -> None:
        self.title = f"LLVM {version}"
        self.binary = workshop.compiler(version)
        self.version = version

    def training(self, variant: Path) -> Command:
        return [variant, workshop.bitcode("patterns", version=self.version)]

    def other_work(self, variant: Path) -> Command:
        return [variant, workshop.bitcode("harness")]

    def test(self, variant: Path, names: set[str]) -> dict[str, bool]:
        """It has no suite, so it must give the code that the original does."""
        levels: list[list[str]] = [[], ["-g"]]
        inputs = [workshop.bitcode(name, *flags) for flags in levels
                  for name in ["harness", "logs", "numbers", "patterns"]]
        return {each.name: try_run(variant, each) == run(self.binary, each)
                for each in inputs}


class Ripgrep(Program):
    def __init__(self) -> None:
        self.tree = debian.unpack("rust-ripgrep", "ripgrep", patched=True)
        build_once(self.tree, f"""
            export PATH=/usr/bin:/bin CARGO_HOME="$PWD/cargo"
            export RUSTFLAGS='-C link-arg={RELOCS}'
            mkdir -p cargo; rm -f Cargo.lock
            sed -i /^simd-accel/d Cargo.toml  # Debian's crates lack it.
            printf '%s\\n' '[source]' 'crates-io.replace-with = "debian"' \
              'debian.directory = "/usr/share/cargo/registry"' >cargo/config
            cargo test --release --offline --test integration --no-run""")
        self.title = f"ripgrep {debian.version_of(self.tree)}"
        self.binary = self.tree / "target/release/rg"

    @staticmethod
    def search(variant: Path, place: Path, *queries: str) -> Command:
        return workshop.repeated(5, ["sh", "-ec", "".join(
            f'"$0" -j1 --no-ignore-vcs {query} "$1" >/dev/null\n'
            for query in queries), variant, place])

    def training(self, variant: Path) -> Command:
        return self.search(
            variant, (workshop.LLVM / "include/llvm").resolve(),
            "-n Value", r"-i 'get\w+\('", "-w -C2 unsigned", "--json return",
            r"-o '\b[A-Z]\w+::\w+'")

    def other_work(self, variant: Path) -> Command:
        return self.search(
            variant, Path("/usr/include/c++"), "-n template",
            r"-i 'is_\w+<'", "-w -A3 const", "--json typename",
            r"-o '\b_[A-Z]\w+\('")

    def test(self, variant: Path, names: set[str]) -> dict[str, bool]:
        [suite] = (path for path in self.binary.parent.glob("deps/integr*")
                   if not path.suffix)
        with replaced(self.binary, variant):
            log = try_run(suite)
        return {name: result == "ok" for name, result in
                re.findall(r"(?m)^test (\S+) \.\.\. (ok|FAILED)", log)}
