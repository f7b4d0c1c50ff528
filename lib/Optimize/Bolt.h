//===- Bolt.h - Finds and runs llvm-bolt ----------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_BOLT_H
#define ZBRS_LIB_OPTIMIZE_BOLT_H

#include "Training.h"

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// Returns the path of an llvm-bolt that is new enough.
Expected<std::string> findBolt(const Job &Work);

/// Writes the job's candidate. Fails if the profile is stale or empty.
Error runBolt(const Job &Work, const std::string &Bolt, const ElfFile &Binary,
              const TrainedProfile &Profile);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_BOLT_H
