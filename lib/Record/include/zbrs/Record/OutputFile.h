//===- OutputFile.h - The file that a recording goes to -------------------===//

#ifndef ZBRS_RECORD_OUTPUTFILE_H
#define ZBRS_RECORD_OUTPUTFILE_H

#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Makes an empty file that only its owner can read, since a recording shows
/// where code lies in memory. An earlier file is kept with ".old" added to its
/// name. A symbolic link is followed, and a device is written in place.
Expected<FileDescriptor> createRecordingFile(StringRef Path);

} // namespace zbrs

#endif // ZBRS_RECORD_OUTPUTFILE_H
