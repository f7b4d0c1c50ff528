//===- Translate.h - From optimised code back to the original -------------===//
//
// The traces of a file that BOLT has optimised are judged against its own code,
// like any others. The records that result are then moved to the places that
// the address translation note gives for the original. Functions that BOLT left
// alone are not in the note, and keep their offsets.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_ATTRIBUTE_TRANSLATE_H
#define ZBRS_LIB_ATTRIBUTE_TRANSLATE_H

#include "zbrs/Attribute/AttributionStats.h"
#include "zbrs/Attribute/Cfg.h"

namespace zbrs {

/// Adds a record for each boundary between two of the note's blocks that the
/// run from \p Start to \p End crosses. The records are in the original
/// already, since a block that BOLT emptied has no offset of its own in the
/// output.
void addBlockCrossings(const Binary &Program, const Cfg &Graph, Location Start,
                       uint32_t End, uint64_t Count,
                       std::vector<BranchRecord> &Crossings);

/// Sends branches to a function's old address on to its new one, and removes
/// those for which the original has no edge.
void keepOriginalEdges(const Binary &Program,
                       std::span<const std::unique_ptr<Cfg>> Graphs,
                       std::vector<BranchRecord> &Records,
                       AttributionStats &Stats);

/// Returns the last entry at or before \p Place, if there is one.
const BatEntry *entryCovering(const Binary &Program, Location Place);

/// Returns where the instruction at \p Place stood in the original.
Location originalOf(const Binary &Program, Location Place);

/// Moves the branches and plain samples of \p Parts, whose locations hold
/// FunctionIds, to the original, and adds \p Crossings.
void translate(const Binary &Program, ProfileParts &Parts,
               std::span<const BranchRecord> Crossings);

} // namespace zbrs

#endif // ZBRS_LIB_ATTRIBUTE_TRANSLATE_H
