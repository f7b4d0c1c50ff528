//===- TouchBytes.cpp - The least that reading a file can cost ------------===//

#include "zbrs/Support/LLVM.h"

#include "llvm/Support/MemoryBuffer.h"

#include <numeric>

int main(int Argc, char **Argv) {
  llvm::ExitOnError Check("touch-bytes: ");
  for (const char *Path : llvm::ArrayRef(Argv + 1, Argv + Argc)) {
    auto File = Check(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(
        Path, /*IsText=*/false, /*RequiresNullTerminator=*/false)));
    const auto *Words =
        reinterpret_cast<const uint64_t *>(File->getBufferStart());
    llvm::ArrayRef All(Words, File->getBufferSize() / sizeof(*Words));
    llvm::outs() << std::accumulate(All.begin(), All.end(), uint64_t(0))
                 << "\n";
  }
}
