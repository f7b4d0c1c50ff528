//===- Source.cpp - The ways to take samples ------------------------------===//

#include "zbrs/Pmu/Source.h"

#include "zbrs/Support/Failure.h"

namespace zbrs {

using Sample = SourceTraits::Sample;

constexpr SourceTraits Sources[] = {
    {.Kind = SourceKind::Brs,
     .Name = "brs",
     .Yields = Sample::Stack,
     .TakesOneEvent = true},
    {.Kind = SourceKind::Lbr, .Name = "lbr", .Yields = Sample::Stack},
    {.Kind = SourceKind::Ibs,
     .Name = "ibs",
     .Yields = Sample::Branch,
     .TakesOneEvent = true},
    {.Kind = SourceKind::Ip, .Name = "ip", .Yields = Sample::Ip},
    {.Kind = SourceKind::Soft,
     .Name = "soft",
     .Yields = Sample::Stack,
     .IsSoftware = true,
     .HasBudget = true},
    {.Kind = SourceKind::Step,
     .Name = "step",
     .Yields = Sample::Stack,
     .IsSoftware = true,
     .CanAttach = false},
};

std::span<const SourceTraits> allSources() { return Sources; }

Expected<std::optional<SourceKind>> parseSource(StringRef Name,
                                                StringRef OwnName) {
  if (Name == "auto")
    return std::nullopt;
  std::string Names = OwnName.empty() ? "auto" : "auto, " + OwnName.str();
  for (const SourceTraits &Each : Sources) {
    if (Each.Name == Name)
      return Each.Kind;
    Names += (&Each == &allSources().back() ? " or " : ", ") + Each.Name.str();
  }
  return failUsage("unknown source '" + Name + "'",
                   Setting::Source + " takes " + Names);
}

} // namespace zbrs
