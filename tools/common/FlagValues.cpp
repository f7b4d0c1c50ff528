//===- FlagValues.cpp - Times, sizes and process ids in flags -------------===//

#include "FlagValues.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace zbrs {

static double millisecondsIn(StringRef Unit) {
  return llvm::StringSwitch<double>(Unit)
      .Case("ms", 1)
      .Case("", 1e3)
      .Case("s", 1e3)
      .Case("m", 60e3)
      .Case("h", 3600e3)
      .Case("d", 86400e3)
      .Default(0);
}

static double bytesIn(StringRef Unit) {
  return llvm::StringSwitch<double>(Unit)
      .CaseLower("", 1)
      .CaseLower("b", 1)
      .CaseLower("k", 0x1p10)
      .CaseLower("kb", 0x1p10)
      .CaseLower("kib", 0x1p10)
      .CaseLower("m", 0x1p20)
      .CaseLower("mb", 0x1p20)
      .CaseLower("mib", 0x1p20)
      .CaseLower("g", 0x1p30)
      .CaseLower("gb", 0x1p30)
      .CaseLower("gib", 0x1p30)
      .Default(0);
}

/// Reads a number with a unit. Returns 0 if it is malformed or out of range.
static uint64_t parseQuantity(StringRef Text, double (*ValueOf)(StringRef)) {
  StringRef Unit = Text.ltrim("0123456789.");
  double Number = 0;
  if (!llvm::to_float(Text.drop_back(Unit.size()), Number))
    return 0;
  Number *= ValueOf(Unit);
  return Number < 0x1p62 ? uint64_t(Number) : 0;
}

Expected<std::chrono::milliseconds> parseTime(StringRef Text, StringRef Flag) {
  if (uint64_t Milliseconds = parseQuantity(Text, millisecondsIn))
    return std::chrono::milliseconds(Milliseconds);
  return failUsage("'" + Text + "' is not a time of 1ms or more",
                   Flag + " takes seconds, or a unit: 500ms, 10m, 1h, 7d");
}

Expected<std::optional<WallTime>> parseSince(const std::string &Text) {
  if (Text.empty())
    return std::nullopt;
  if (uint64_t Age = parseQuantity(Text, millisecondsIn))
    return readWallTime() - std::chrono::seconds(Age / 1000);
  for (const char *Format : {"%F", "%F %R", "%F %T", "%FT%T", "%FT%TZ"}) {
    std::tm Fields{};
    if (const char *End = ::strptime(Text.c_str(), Format, &Fields);
        !End || *End)
      continue;
    // timegm() moves a day that its month lacks into the next.
    int Day = Fields.tm_mday;
    if (std::time_t Time = ::timegm(&Fields); Fields.tm_mday == Day)
      return llvm::sys::toUtcTime(Time);
  }
  return failUsage(
      "'" + Text + "' is neither an age nor a date",
      "--since takes 7d, 12h, 2027-01-31 or '2027-01-31 18:00', in UTC");
}

uint64_t parseSize(StringRef Text) { return parseQuantity(Text, bytesIn); }

Expected<std::vector<pid_t>> parsePids(const std::vector<std::string> &Lists,
                                       StringRef Flag) {
  std::vector<pid_t> Pids;
  for (const std::string &List : Lists)
    for (StringRef Word : llvm::split(List, ','))
      if (pid_t &Pid = Pids.emplace_back();
          Word.trim().getAsInteger(10, Pid) || Pid <= 0)
        return failUsage("'" + Word + "' is not a process id",
                         Flag + " takes numbers with commas between, as from "
                                "'pgrep -d, PROGRAM'");
  return Pids;
}

} // namespace zbrs
