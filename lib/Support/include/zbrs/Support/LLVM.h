//===- LLVM.h - The LLVM names that zbrs uses unqualified -----------------===//

#ifndef ZBRS_SUPPORT_LLVM_H
#define ZBRS_SUPPORT_LLVM_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

namespace zbrs {

using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using llvm::raw_ostream;
using llvm::StringRef;
using llvm::Twine;

} // namespace zbrs

#endif // ZBRS_SUPPORT_LLVM_H
