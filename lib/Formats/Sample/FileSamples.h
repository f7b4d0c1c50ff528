//===- FileSamples.h - One binary's counts in LLVM's form -----------------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_FILESAMPLES_H
#define ZBRS_LIB_FORMATS_SAMPLE_FILESAMPLES_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ProfileData/SampleProf.h"

namespace zbrs {

namespace sp = llvm::sampleprof;

struct FileSamples {
  sp::SampleProfileMap Functions;
  /// By instruction, whether its place in the source is known.
  llvm::BitVector IsCovered;
  /// By major version of GCC, how many of the instructions that ran it
  /// compiled.
  std::map<unsigned, uint64_t> RanByGcc{};
};

/// Each unit has its own functions of these names, for its initialisers.
inline bool isAmbiguous(StringRef Name) {
  return Name.starts_with("__cxx_global_var_init") ||
         Name.starts_with("__tls_init");
}

/// Returns the counts of \p Callee where it was inlined into \p Caller.
inline sp::FunctionSamples &inlinedSamples(sp::FunctionSamples &Caller,
                                           sp::LineLocation Site,
                                           StringRef Callee) {
  sp::FunctionSamples &Inlined =
      Caller.functionSamplesAt(Site)[sp::FunctionId(Callee)];
  Inlined.setFunction(sp::FunctionId(Callee));
  return Inlined;
}

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_FILESAMPLES_H
