//===- DynamicRelocations.h - Mends the loader's relocations --------------===//

#ifndef ZBRS_LIB_REPAIR_DYNAMICRELOCATIONS_H
#define ZBRS_LIB_REPAIR_DYNAMICRELOCATIONS_H

#include "zbrs/Repair/ElfImage.h"
#include "zbrs/Repair/MovedFunctions.h"

namespace zbrs {

Error repairDynamicRelocations(const ElfFile &Input,
                               const MovedFunctions &Moved, ElfImage &Image);

} // namespace zbrs

#endif // ZBRS_LIB_REPAIR_DYNAMICRELOCATIONS_H
