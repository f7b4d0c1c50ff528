//===- BlockCounter.h - From edges to counts by block ---------------------===//
//
// Does what llvm-bolt does when it reads fdata (DataReader::readProfile and
// recordBranch), so that both formats give it the same counts.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_BOLT_BLOCKCOUNTER_H
#define ZBRS_LIB_FORMATS_BOLT_BLOCKCOUNTER_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"

namespace zbrs {

// Any thread may call these.
using GraphLookup = llvm::function_ref<const Cfg &(FunctionId)>;
using HashFiller = llvm::function_ref<void(FunctionId, YamlFunction &)>;

YamlProfile countBlocks(const FlowProfile &Profile, GraphLookup GraphOf,
                        HashFiller AddHashes);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_BLOCKCOUNTER_H
