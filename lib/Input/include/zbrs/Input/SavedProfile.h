//===- SavedProfile.h - What makes a saved profile repeatable -------------===//
//
// A profile that zbrs-optimize has saved must give the same layout again, and
// serve later builds. So it gets lines that llvm-bolt passes over:
//
// - fdata gets the hashes that YAML has anyway.
// - A text is judged by its size. Where its recording was judged otherwise,
//   fdata gets a line with that verdict.
// - YAML keeps less than fdata, so it ends with the fdata, compressed, in
//   comments.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_INPUT_SAVEDPROFILE_H
#define ZBRS_INPUT_SAVEDPROFILE_H

#include "zbrs/Input/InputFile.h"

namespace zbrs {

void writeSavedProfile(const FlowProfile &Profile, bool AsYaml,
                       raw_ostream &OS);

/// Reads any fdata or YAML. If that is YAML as it was saved for \p Target,
/// returns the fdata in its comments.
Expected<AnyProfile> readSavedProfile(const InputFile &File,
                                      const ElfFile &Target);

/// Returns Unknown if \p Fdata has no verdict, or has been added to since.
Completeness::Level readSavedAmount(const FdataProfile &Fdata);

} // namespace zbrs

#endif // ZBRS_INPUT_SAVEDPROFILE_H
