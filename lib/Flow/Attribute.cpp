//===- Attribute.cpp - From counts by file offset to a flow profile -------===//

#include "zbrs/Flow/Attribute.h"

#include "FallThroughs.h"
#include "Impute.h"
#include "JoinLists.h"
#include "Loads.h"
#include "TraceValidator.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

namespace zbrs {

static std::vector<PlacedTrace>
placeTraces(GraphSet &Graphs, std::span<const CountedTrace> Traces) {
  const Binary &Program = Graphs.program();
  std::vector<PlacedTrace> Placed(Traces.size());
  tbb::parallel_for(size_t(0), Traces.size(), [&](size_t Index) {
    const Trace &Key = Traces[Index].Key;
    Placed[Index] = {Program.place(Key.From), Program.place(Key.To),
                     Program.place(Key.RunEnd)};
  });
  llvm::BitVector IsSampled(Program.functions().size());
  for (const PlacedTrace &Each : Placed)
    for (CodeLocation End : {Each.From, Each.To})
      if (End.isKnown())
        IsSampled.set(End.Function);
  Graphs.build(std::vector<FunctionId>(IsSampled.set_bits_begin(),
                                       IsSampled.set_bits_end()));
  return Placed;
}

/// The slices do not depend on the threads, so neither does the order.
static void addTraces(std::span<const CountedTrace> Traces, FlowProfile &Sum) {
  constexpr size_t SliceSize = 2048;
  std::vector<PlacedTrace> Placed = placeTraces(*Sum.Graphs, Traces);
  std::vector<FlowProfile> Slices(llvm::divideCeil(Traces.size(), SliceSize),
                                  {Sum.Graphs});
  tbb::enumerable_thread_specific<Decoder> Decoders(
      Sum.program().file().architecture());
  tbb::parallel_for(size_t(0), Slices.size(), [&](size_t Slice) {
    TraceValidator Validator(Decoders.local(), Slices[Slice]);
    size_t End = std::min(Traces.size(), (Slice + 1) * SliceSize);
    for (size_t Index = Slice * SliceSize; Index < End; ++Index)
      Validator.add(Traces[Index], Placed[Index]);
  });
  Placed = std::vector<PlacedTrace>();

  tbb::parallel_invoke(
      [&] {
        Sum.Runs = joinLists(Slices, &FlowProfile::Runs);
        Sum.FallThroughs = countFallThroughs(*Sum.Graphs, Sum.Runs);
      },
      [&] { Sum.Branches = joinLists(Slices, &FlowProfile::Branches); },
      [&] { Sum.Returns = joinLists(Slices, &FlowProfile::Returns); });
  for (const FlowProfile &Slice : Slices)
    Sum.Stats += Slice.Stats;
}

Expected<FlowProfile> attribute(GraphSet &Graphs, const ObjectCounts &Counts,
                                bool ImputesRuns) {
  FlowProfile Sum{&Graphs};
  for (const auto &[Key, Count, InHalf] : Counts.IpSamples)
    if (CodeLocation At = Graphs.program().place(Key.Offset); At.isKnown())
      Sum.IpSamples.push_back({At, Count, InHalf});
    else
      Sum.Stats.addStraySamples(Count);
  if (ImputesRuns)
    addTraces(imputeRuns(Counts.Traces), Sum);
  else
    addTraces(Counts.Traces, Sum);
  if (Error Err =
          placeLoads(Graphs.program(), Counts.Loads).moveInto(Sum.Loads))
    return Err;
  return Sum;
}

} // namespace zbrs
