//===- Machine.cpp - The machines that the double can be ------------------===//

#include "Machine.h"

#include <cstdio>
#include <cstdlib>

namespace zbrs::kernel {

using enum Vendor;
using enum StackUnit;

// Types that Linux assigns at boot are those of test/Inputs/machines/.
constexpr Machine Machines[] = {
    {.Name = "milan",
     .Release = 601,
     .Maker = Amd,
     .Stacks = Brs,
     .Depth = 16,
     .IbsType = 11},
    {.Name = "milan-no-brs", .Release = 601, .Maker = Amd, .IbsType = 11},
    {.Name = "milan-guest", .Release = 515, .Maker = Amd},
    {.Name = "zen2", .Release = 515, .Maker = Amd, .IbsType = 11},
    {.Name = "genoa",
     .Release = 608,
     .Maker = Amd,
     .Stacks = LbrExtV2,
     .Depth = 16,
     .IbsType = 11,
     .HasZen4Ibs = true},
    {.Name = "turin",
     .Release = 615,
     .Maker = Amd,
     .Stacks = LbrExtV2,
     .Depth = 16,
     .IbsType = 11,
     .HasZen4Ibs = true,
     .HasLoadLatency = true},
    {.Name = "skylake",
     .Release = 601,
     .Maker = Intel,
     .Stacks = IntelLbr,
     .Depth = 32},
    {.Name = "alderlake",
     .Release = 601,
     .Maker = Intel,
     .Stacks = IntelLbr,
     .Depth = 32,
     .AtomType = 10},
    {.Name = "neoverse",
     .Release = 617,
     .Maker = Arm,
     .Stacks = Brbe,
     .Depth = 32,
     .CoreType = 8},
    {.Name = "vm", .Release = 601},
};

void die(const std::string &Message) {
  std::fprintf(stderr, "kernel double: %s\n", Message.c_str());
  std::abort();
}

static std::string take(const char *Name, const char *Default) {
  const char *Found = std::getenv(Name);
  std::string Value = Found ? Found : Default;
  ::unsetenv(Name);
  return Value;
}

static const Machine &findMachine(const std::string &Name) {
  for (const Machine &Candidate : Machines)
    if (Name == Candidate.Name)
      return Candidate;
  die("unknown machine '" + Name + "'");
}

Setup takeSetup() {
  ::unsetenv("LD_PRELOAD");
  return {.Host = findMachine(take("ZBRS_DOUBLE_MACHINE", "")),
          .Paranoid = std::stoi(take("ZBRS_DOUBLE_PARANOID", "2")),
          .IsPrivileged = take("ZBRS_DOUBLE_UNPRIVILEGED", "").empty(),
          .KeepsKernelSources = !take("ZBRS_DOUBLE_OLD_FILTER", "").empty(),
          .IsBusy = !take("ZBRS_DOUBLE_BUSY", "").empty(),
          .HasMediatedGuest = !take("ZBRS_DOUBLE_MEDIATED", "").empty(),
          .RunningPercent =
              unsigned(std::stoi(take("ZBRS_DOUBLE_RUNNING", "100"))),
          .Feed = take("ZBRS_DOUBLE_FEED", "")};
}

} // namespace zbrs::kernel
