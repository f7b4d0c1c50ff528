"""Prints the branches of ./perf.data by symbol, oldest first, through perf."""

import subprocess

script = subprocess.check_output(
    ["perf", "script", "-i", "perf.data", "-F", "pid,brstacksym",
     "--no-demangle"], text=True
)
for line in script.splitlines():
    print("stack")
    for entry in reversed(line.split()[1:]):
        source, target = entry.replace("+0x0/", "/").split("/")[:2]
        print(source, "->", target)
