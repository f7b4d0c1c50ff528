//===- Rewriter.h - Runs llvm-bolt until its output is proven -------------===//

#ifndef ZBRS_LIB_REWRITE_REWRITER_H
#define ZBRS_LIB_REWRITE_REWRITER_H

#include "Bolt.h"
#include "Equivalence/Proof.h"
#include "Repair/DebugInfo.h"

#include "zbrs/Rewrite/Pins.h"
#include "zbrs/Rewrite/Rewrite.h"

namespace zbrs {

/// The profile that llvm-bolt is given.
struct RewriteProfile {
  std::string Path; ///< The fdata file; empty when instrumenting.
  /// The execution weight of each function in the profile, except PLT slots.
  std::map<FunctionId, uint64_t> Weights;
  bool LaysOutBlocks = true;
};

struct Attempt {
  ElfImage Output;
  MovedFunctions Moved;
  BoltLog Log;
  std::optional<Proof> Proven; ///< Empty for an instrumented output.
};

class Rewriter {
public:
  Rewriter(const InspectedBinary &Inspected, const BoltOptions &Options,
           const RewriteProfile &Profile, std::vector<FunctionId> Executed);

  /// The functions that one attempt has had to skip stay so in the next.
  Expected<Attempt> attempt();
  /// Leaves the result's Contents empty.
  Rewritten summarize(const Attempt &Tried) const;
  Expected<ByteBuffer> instrument(const std::string &Prefix);

  /// Leaves all parts of a function in place. Returns whether any was not yet.
  bool skip(FunctionId Id, const std::string &Reason);
  bool keepsDebugInfo() { return maskDebugInfo().has_value(); }

  const BoltOptions &Options;
  const RewriteProfile &Profile;
  const Binary &Program;
  const CodeReferences &References;

  // These three may be changed between attempts.
  BoltRequest Request;
  /// Only the output's addresses matter, so debug information is left out.
  bool IsTrial = false;
  /// Only padding keeps the alignment of functions, so a lost one pins nothing.
  bool AlignsByPadding = false;

private:
  void dropDebugInfo(Error Cause);
  std::optional<ElfImage> maskDebugInfo();
  bool canUseHugePages() const;
  StringRef findCodeChange() const {
    return Options.Arguments.findCodeChange(Request.BypassesPlt);
  }
  Error writeInput();
  Expected<Attempt> runAndRepair(BoltLog &Log);
  bool skipFailedFunctions(const BoltLog &Log);
  Error checkPins(const Attempt &Tried) const;
  Expected<bool> check(Attempt &Tried);

  const ElfFile &Input = Program.file();
  Pins Pinned;
  /// The functions that llvm-bolt is told to leave, each with the reason.
  std::map<FunctionId, std::string> Skipped;
  std::optional<DebugInfoMask> Mask;
  std::optional<Diagnostic> DebugInfoLoss;
  /// The input without its BTI property, used when instrumenting for AArch64.
  std::optional<ElfImage> WithoutBti;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REWRITER_H
