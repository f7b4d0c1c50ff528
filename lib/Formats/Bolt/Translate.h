//===- Translate.h - From optimised code back to the original -------------===//
//
// The traces of a file that BOLT has optimised are attributed to its own code,
// like any others. The edges are then moved to the places that the address
// translation note gives for the original (BoltAddressTranslation::translate).
// Functions that BOLT left alone are not in the note, and keep their offsets.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_BOLT_TRANSLATE_H
#define ZBRS_LIB_FORMATS_BOLT_TRANSLATE_H

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

/// The first step of toOriginal(). Sends branches to a function's old address
/// on to its new one, and removes those for which the original has no edge.
///
/// The FallThroughs of the result are between the note's blocks, and in the
/// original already: a block that BOLT emptied has no offset in the output.
FlowProfile keepOriginalEdges(const FlowProfile &Optimised);

/// The second step: moves the branches, IP samples and loads.
void translate(FlowProfile &Kept);

/// Returns the last entry at or before \p Place, if there is one.
const BatEntry *entryCovering(const Binary &Program, CodeLocation Place);

/// Returns where the instruction at \p Place stood in the original.
CodeLocation originalOf(const Binary &Program, CodeLocation Place);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_TRANSLATE_H
