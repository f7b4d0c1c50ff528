"""Fetches Debian's source packages, and leaves the system's apt alone."""

import re
import subprocess
import sys
from pathlib import Path

import workshop
from workshop import run


def apt_options() -> list[str]:
    """Points apt at a private index of the system's archives."""
    def make_index(home: Path) -> None:
        for directory in "sources", "lists/partial", "cache":
            (home / directory).mkdir(parents=True, exist_ok=True)
        for name in "sources.list", "sources.list.d/debian.sources":
            if (path := Path("/etc/apt", name)).exists():
                (home / "sources" / path.name).write_text(re.sub(
                    r"(?m)^(Types: )?deb(?=\s)", r"\1deb-src",
                    path.read_text()))
        run("apt-get", *options_for(home), "update")

    def options_for(home: Path) -> list[str]:
        return ["-oDir::Etc::SourceList=/dev/null", "-oDebug::NoLocking=1",
                f"-oDir::Etc::SourceParts={home}/sources",
                f"-oDir::State::Lists={home}/lists",
                f"-oDir::Cache={home}/cache"]

    return options_for(workshop.make("apt", make_index))


def list_versions(package: str) -> list[str]:
    """The newest comes first."""
    listing = run("apt-cache", *apt_options(), "madison", package)
    return sorted(
        set(re.findall(r"(?m)\| +(\S+) \|.* Sources$", listing)), reverse=True,
        key=lambda version: list(map(int, re.findall(r"\d+", version))))


def unpack(package: str, name: str, *, patched: bool = False,
           oldest: bool = False) -> Path:
    """Takes another listed version if the wanted one cannot be fetched."""
    def fetch(tree: Path) -> None:
        files = Path(f"{name}.files")
        files.mkdir(exist_ok=True)
        for version in list_versions(package)[::-1 if oldest else 1]:
            if subprocess.run(
                    ["apt-get", *apt_options(), "source", "--download-only",
                     f"{package}={version}"],
                    cwd=files, capture_output=True).returncode == 0:
                run("dpkg-source", *([] if patched else ["--skip-patches"]),
                    "-x", files / f"{package}_{version}.dsc", tree)
                return
        sys.exit(f"error: cannot fetch the source of {package}")

    return workshop.make(name, fetch)


def version_of(tree: Path) -> str:
    """Returns that of the upstream release."""
    changelog = (tree / "debian/changelog").read_text()
    return re.split(r"[(-]", changelog.split()[1])[1]
