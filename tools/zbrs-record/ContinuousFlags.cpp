//===- ContinuousFlags.cpp - The flags for recording into a directory -----===//

#include "ContinuousFlags.h"

#include "FlagValues.h"

#include <filesystem>

namespace zbrs {

void ContinuousFlags::addTo(CommandLine &Flags) {
  Flags.section("Continuous recording");
  Flags.text("output-dir", "DIR", Directory,
             "record until stopped, at a low rate, and write a counts file "
             "there at each interval");
  Flags.text("cgroup", "NAME", CgroupName,
             "the service to follow, through restarts: a systemd unit such as "
             "nginx.service, or a cgroup's path");
  Flags.text("interval", "TIME", Interval, "between two files (default: 10m)");
  Flags.text("keep-age", "TIME", KeepAge, "remove older files (default: 14d)");
  Flags.text("keep-size", "SIZE", KeepSize,
             "remove the oldest files beyond this (default: 1G)");
  Flags.text(
      "status-file", "FILE", StatusFile,
      "where to write figures for Prometheus (default: DIR/status.prom)");
}

Error ContinuousFlags::checkRecording(const RecordOptions &Recording) const {
  bool HasTarget = Recording.Targets.Scope != Target::Kind::Command;
  if (HasTarget && !CgroupName.empty())
    return failUsage("--cgroup says whom to record, and so does -p, -a or -C",
                     "leave out one of the two");
  if (!Recording.Command.empty() || (!HasTarget && CgroupName.empty()))
    return failUsage(
        "--output-dir records what others start, and takes no command",
        "name the service with --cgroup or -p, or record the whole machine "
        "with -a");
  if (Recording.Output != RecordOptions().Output || Recording.Compress ||
      Recording.MaxSize != UINT64_MAX)
    return failUsage("-o, -z and --max-size are for a perf.data, and "
                     "--output-dir writes none",
                     "leave them out; --keep-size limits the directory");
  if (Recording.Window == 0)
    return failUsage("--window=0 gives no weights, which --output-dir needs",
                     "leave out --window");
  return Error::success();
}

Expected<std::optional<ContinuousOptions>>
ContinuousFlags::applyTo(RecordOptions &Recording) const {
  if (Directory.empty()) {
    if ((CgroupName + Interval + KeepAge + KeepSize + StatusFile).empty())
      return std::nullopt;
    return failUsage("--cgroup, --interval, --keep-age, --keep-size and "
                     "--status-file are for continuous recording",
                     "name a directory for its counts with --output-dir");
  }
  if (Error Err = checkRecording(Recording))
    return Err;
  Recording.Wanted.IsContinuous = true;
  if (!CgroupName.empty())
    Recording.Targets.Scope = Target::Kind::Cgroup;

  std::error_code Unused;
  ContinuousOptions Options{.Directory =
                                std::filesystem::absolute(Directory, Unused),
                            .CgroupName = CgroupName,
                            .StatusFile = StatusFile};
  while (Options.Directory.size() > 1 && Options.Directory.ends_with('/'))
    Options.Directory.pop_back();
  if (!Interval.empty())
    if (Error Err =
            parseTime(Interval, "--interval").moveInto(Options.Interval))
      return Err;
  if (!KeepAge.empty())
    if (Error Err = parseTime(KeepAge, "--keep-age").moveInto(Options.KeepAge))
      return Err;
  if (Options.Interval < std::chrono::seconds(1) ||
      Options.Interval > Options.KeepAge)
    return failUsage("the interval must be at least 1s, and at most --keep-age",
                     "give --interval another time");
  if (!KeepSize.empty())
    Options.KeepSize = parseSize(KeepSize);
  if (!Options.KeepSize)
    return failUsage("'" + KeepSize + "' is not a size",
                     "--keep-size takes bytes, or a unit: 500M, 2G");
  return Options;
}

} // namespace zbrs
