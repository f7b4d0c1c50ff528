//===- DynamicRelocations.h - Mends the loader's relocations --------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_DYNAMICRELOCATIONS_H
#define ZBRS_LIB_REWRITE_REPAIR_DYNAMICRELOCATIONS_H

#include "zbrs/Rewrite/ElfImage.h"
#include "zbrs/Rewrite/MovedFunctions.h"

namespace zbrs {

Error repairDynamicRelocations(const ElfFile &Input,
                               const MovedFunctions &Moved, ElfImage &Image);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_DYNAMICRELOCATIONS_H
