//===- BareAddresses.cpp - Counts from text that has no mappings ----------===//

#include "BareAddresses.h"

#include "zbrs/PerfData/Reader.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

static FileOffset placeAddress(FileOffset Bare, const ElfFile &File) {
  if (!isInFile(Bare))
    return Bare;
  return File.codeOffset(LinkAddress(raw(Bare))).value_or(FileOffset::Outside);
}

/// Gives the trace that the fold would have counted, had it known the mapping.
static std::optional<Trace> placeTrace(Trace Bare, const ElfFile &File) {
  Trace Key{placeAddress(Bare.From, File), placeAddress(Bare.To, File),
            placeAddress(Bare.RunEnd, File)};
  bool HasFrom = isInFile(Key.From), HasTo = isInFile(Key.To);
  if (Key.RunEnd == FileOffset::Repeated ? !HasFrom || !HasTo
                                         : !HasFrom && !HasTo)
    return std::nullopt;
  if (!HasTo && Key.RunEnd != FileOffset::Alone)
    Key.RunEnd = FileOffset::Unknown;
  return Key;
}

static ObjectCounts placeObject(const ObjectCounts &Bare, const ElfFile &File) {
  ObjectCounts Placed{.Path = Bare.Path == NamelessFile ? File.path().str()
                                                        : Bare.Path};
  std::map<Trace, TraceCount> Traces;
  for (const auto &[Key, Count] : Bare.Traces)
    if (std::optional<Trace> Inside = placeTrace(Key, File))
      Traces[*Inside] += Count;
  for (const auto &[Key, Count] : Traces)
    Placed.Traces.push_back({Key, Count});
  for (const auto &[Key, Count, InHalf] : Bare.IpSamples)
    if (FileOffset Offset = placeAddress(Key.Offset, File); isInFile(Offset))
      Placed.IpSamples.push_back({{Offset}, Count, InHalf});
  llvm::sort(Placed.IpSamples);
  return Placed;
}

Expected<std::optional<CountSet>> placeBareAddresses(const CountSet &Sampled,
                                                     const ElfFile &File) {
  if (llvm::none_of(Sampled.Objects,
                    std::mem_fn(&ObjectCounts::HasBareAddresses)))
    return std::nullopt;
  if (!File.hasFixedAddress())
    return fail("the text has no mappings, so it does not say where '" +
                    File.path() + "' was loaded",
                scriptRemedy());
  CountSet Result = Sampled;
  // What lies wholly elsewhere stays, for the list of what was sampled.
  for (ObjectCounts &Object : Result.Objects)
    if (Object.HasBareAddresses)
      if (ObjectCounts Placed = placeObject(Object, File); Placed.arrivals())
        Object = std::move(Placed);
  return Result;
}

} // namespace zbrs
