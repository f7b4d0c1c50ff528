//===- BoltSearch.h - Finds an llvm-bolt that is new enough ---------------===//

#ifndef ZBRS_LIB_OPTIMIZE_BOLTSEARCH_H
#define ZBRS_LIB_OPTIMIZE_BOLTSEARCH_H

#include "Job.h"

namespace zbrs {

struct BoltProgram {
  std::string Path;
  unsigned Version;
};

Expected<BoltProgram> findBolt(const Job &Ctx);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_BOLTSEARCH_H
