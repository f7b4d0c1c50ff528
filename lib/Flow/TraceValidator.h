//===- TraceValidator.h - Checks traces against the code ------------------===//

#ifndef ZBRS_LIB_FLOW_TRACEVALIDATOR_H
#define ZBRS_LIB_FLOW_TRACEVALIDATOR_H

#include "zbrs/Counts/Trace.h"
#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

/// A trace's addresses as offsets in functions.
struct PlacedTrace {
  CodeLocation From;
  CodeLocation To;
  CodeLocation RunEnd;
};

/// Adds to a profile the branches, returns and runs that the code can explain.
class TraceValidator {
public:
  /// The graphs of \p Result must cover both ends of every trace's branch.
  TraceValidator(const Decoder &Decode, FlowProfile &Result)
      : Program(Result.program()), Graphs(*Result.Graphs), Decode(Decode),
        Result(Result) {}

  void add(const CountedTrace &Counted, const PlacedTrace &Placed);

private:
  bool isInPadding(CodeLocation Place) const;
  std::optional<Instruction> decodeAt(CodeLocation Place) const;
  std::optional<Transfer> transferAt(CodeLocation Source) const;
  BranchFate checkBranch(const Trace &Key, const PlacedTrace &Placed) const;
  RunFate checkRun(const Trace &Key, const PlacedTrace &Placed) const;
  CodeLocation findPatchedInstruction(CodeLocation Place) const;
  bool isLoop(const PlacedTrace &Placed) const;
  CodeLocation skipFusedCompare(CodeLocation Source) const;
  CodeLocation nextTransfer(CodeLocation Start) const;
  void addNotTaken(CodeLocation Source, TraceCount Count);
  void addTaken(const CountedTrace &Counted, const PlacedTrace &Placed);
  void addRun(const CountedTrace &Counted, const PlacedTrace &Placed,
              BranchFate Branch);

  const Binary &Program;
  /// The kernel patches its code in place, in ways that change with each
  /// release. So the hardware is believed where it differs from the file, if a
  /// run stays in its function, and a branch starts at a branch or enters a
  /// function.
  bool MayBePatched = Program.file().isOfKernel();
  const GraphSet &Graphs;
  const Decoder &Decode;
  FlowProfile &Result;
};

} // namespace zbrs

#endif // ZBRS_LIB_FLOW_TRACEVALIDATOR_H
