//===- Status.cpp - The recorder's figures, for Prometheus ----------------===//

#include "Status.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/InputKind.h"
#include "zbrs/Support/Json.h"

#include <ctime>

namespace zbrs {

static std::string escapeLabel(StringRef Value) {
  std::string Escaped;
  for (char C : asUnicode(Value)) {
    if (StringRef("\\\"\n").contains(C))
      Escaped += '\\';
    Escaped += C == '\n' ? 'n' : C;
  }
  return Escaped;
}

Error writeStatus(const RecorderStatus &Status,
                  const ContinuousOptions &Options) {
  // The label keeps apart the recorders whose files one exporter reads.
  std::string Label = escapeLabel(Options.Directory), Text;
  auto Add = [&](StringRef Name, auto Value, StringRef Help) {
    Text += formatv("# HELP zbrs_record_{0} {1}\n"
                    "# TYPE zbrs_record_{0} {2}\n"
                    "zbrs_record_{0}{{directory=\"{3}\"} {4}\n",
                    Name, Help, Name.ends_with("_total") ? "counter" : "gauge",
                    Label, Value);
  };
  Add("samples_total", Status.Samples, "Samples taken.");
  Add("lost_records_total", Status.LostRecords,
      "Records that the kernel dropped.");
  Add("lost_intervals_total", Status.LostIntervals,
      "Intervals whose counts were given up.");
  Add("writes_total", Status.Writes, "Counts files written.");
  Add("failed_writes_total", Status.FailedWrites,
      "Failures to write a counts file.");
  Add("cpu_seconds_total", double(std::clock()) / CLOCKS_PER_SEC,
      "CPU time of the recorder.");
  Add("last_write_timestamp_seconds",
      Status.Kept.LastWrite.value_or(WallTime()).time_since_epoch().count(),
      "When the newest counts file was written, or 0.");
  Add("directory_bytes", Status.Kept.Size,
      "Size of the counts and binaries kept.");
  Add("target_present", int(Status.HasTarget),
      "0 while the cgroup is awaited, else 1.");
  if (!Options.StatusFile.empty())
    return writeAtomically(Options.StatusFile, Text);
  return writeAtomically(
      (Options.Directory + "/status" + StatusFileSuffix).str(), Text,
      Durability::Cached, Readers::Owner);
}

} // namespace zbrs
