//===- SessionFlags.cpp - The flags for the target and the output ---------===//

#include "SessionFlags.h"

#include "FlagValues.h"

#include "zbrs/Support/CpuList.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>

namespace zbrs {

void SessionFlags::addTo(CommandLine &Flags) {
  Flags.section("Targets to record (default: COMMAND)");
  Flags.list("pid,p", "PID[,PID]", Pids,
             "running processes, with their threads and children");
  Flags.flag("all-cpus,a", AllCpus, "the whole machine");
  Flags.list("cpu,C", "CPUS", Cpus, "whatever runs on these CPUs, as in 0-3,8");
  Flags.text("duration", "TIME", Duration,
             "stop recording after TIME, as in 30, 500ms, 2.5s, 10m or 1h");

  Flags.section("Output");
  Flags.text("output,o", "FILE", Output,
             "where to write (default: perf.data), or - for a pipe; an earlier "
             "FILE is kept as FILE.old");
  Flags.flag("compress,z", Compress, "compress with zstd");
  Flags.text("max-size", "SIZE", MaxSize,
             "stop recording before the output exceeds SIZE, as in 500M or 2G");
  Flags.number("mmap-pages,m", "N", RingPages, 1, 1 << 20,
               "pages in the kernel's buffer for each CPU");
}

Error SessionFlags::applyTarget(Target &Targets) const {
  if (AllCpus && !Pids.empty())
    return failUsage("-a and -p both say whom to record",
                     "leave out one of the two");
  if (Error Err = parsePids(Pids, "-p").moveInto(Targets.Pids))
    return Err;
  if (!Cpus.empty()) {
    std::string List = llvm::join(Cpus, ",");
    std::optional<std::vector<unsigned>> Parsed = parseCpuRanges(List);
    if (!Parsed)
      return failUsage("'" + List + "' is not a list of CPUs",
                       "-C takes numbers and ranges, as in 0-3,8");
    Targets.Cpus = std::move(*Parsed);
  }
  if (!Pids.empty())
    Targets.Scope = Target::Kind::Processes;
  else if (AllCpus || !Cpus.empty())
    Targets.Scope = Target::Kind::Machine;
  return Error::success();
}

Error SessionFlags::applyTo(RecordOptions &Options) const {
  constexpr uint64_t SmallestOutput = 16 << 10;
  Options.Output = Output;
  Options.Compress = Compress;
  if (RingPages)
    Options.RingPages = std::bit_ceil(*RingPages);
  if (!Duration.empty())
    if (Error Err =
            parseTime(Duration, "--duration").moveInto(Options.Duration))
      return Err;
  if (!MaxSize.empty()) {
    Options.MaxSize = parseSize(MaxSize);
    if (Options.MaxSize < SmallestOutput)
      return failUsage("'" + MaxSize + "' is not a size of 16K or more",
                       "--max-size takes bytes, or a unit: 64K, 500M, 2G");
  }
  return applyTarget(Options.Targets);
}

std::vector<std::string>
SessionFlags::spellForPerf(std::vector<std::string> Command) const {
  std::vector<std::string> Words{"-o", Output};
  if (Compress)
    Words.emplace_back("-z");
  if (!MaxSize.empty())
    Words.push_back(formatv("--max-size={0}B", parseSize(MaxSize)));
  if (RingPages)
    Words.insert(Words.end(), {"-m", std::to_string(*RingPages)});
  if (AllCpus)
    Words.emplace_back("-a");
  if (!Pids.empty())
    Words.insert(Words.end(), {"-p", llvm::join(Pids, ",")});
  if (!Cpus.empty())
    Words.insert(Words.end(), {"-C", llvm::join(Cpus, ",")});
  if (Command.empty() && !Duration.empty())
    Command = {
        "sleep",
        formatv("{0:F3}",
                double(llvm::cantFail(parseTime(Duration, "")).count()) / 1e3)};
  if (!Command.empty())
    Words.emplace_back("--");
  llvm::append_range(Words, Command);
  return Words;
}

} // namespace zbrs
