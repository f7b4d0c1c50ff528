//===- Batch.cpp - A stretch of a recording, ready to be shared out -------===//

#include "zbrs/PerfData/Batch.h"

#include "zbrs/Support/Failure.h"

namespace zbrs {

Error failDamaged(InputPlace Place, const Twine &What) {
  return fail(formatv("{0}offset {1}: {2}",
                      Place.IsCompressed ? "in the compressed record at " : "",
                      Place.Offset, What.str()),
              "copy or record the file again, or pass " + Setting::Salvage +
                  " to use what is intact");
}

} // namespace zbrs
