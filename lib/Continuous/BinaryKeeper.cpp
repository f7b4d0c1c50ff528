//===- BinaryKeeper.cpp - Keeps the builds that the counts are of ---------===//

#include "BinaryKeeper.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Elf/ElfFile.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>

namespace zbrs {

/// Returns null unless \p File is the build \p Id.
static std::unique_ptr<ElfFile> readBuild(const FileDescriptor &File,
                                          const BuildId &Id) {
  auto Elf = llvm::expectedToStdOptional(ElfFile::open(File.path()));
  return Elf && (*Elf)->buildId() == Id ? std::move(*Elf) : nullptr;
}

void BinaryKeeper::notice(pid_t Tid, const MapEvent &Map) {
  constexpr size_t MaxOpenFiles = 128;
  const BuildId &Id = Map.File.Id;
  if (Noticed.contains(Id) || OpenFiles == MaxOpenFiles)
    return;
  if (Directory.hasBinary(Id)) {
    Noticed.try_emplace(Id);
    return;
  }
  for (const std::string &Path : proc::listFilePaths(Tid, Map)) {
    // To open a device or a FIFO could have effects, so look at the file first.
    FileDescriptor Place(::open(Path.c_str(), O_PATH | O_CLOEXEC));
    if (!Place || !llvm::sys::fs::is_regular_file(Place.path()))
      continue;
    FileDescriptor File(::open(Place.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (std::unique_ptr<ElfFile> Elf = readBuild(File, Id)) {
      bool IsForBolt = Elf->isBoltOutput() || Elf->findSection(".rela.text");
      Noticed[Id] = IsForBolt ? std::move(File) : FileDescriptor();
      OpenFiles += IsForBolt;
      return;
    }
  }
}

std::vector<Diagnostic> BinaryKeeper::keep(const CountSet &Counts) {
  constexpr uint64_t LeastPart = 100;
  std::vector<Diagnostic> Warnings;
  for (const ObjectCounts &Object : Counts.Objects) {
    FileDescriptor Source = std::move(Noticed[Object.Id]);
    // A library can be overwritten while it is open.
    if (Object.arrivals() < Counts.Totals.Entries / LeastPart ||
        !readBuild(Source, Object.Id))
      Source = {};
    if (Error Err = Directory.keepBinary(Object.Id, Source))
      Warnings.push_back(takeDiagnostic(locate(
          "cannot keep a copy of '" + Object.Path + "'", std::move(Err))));
  }
  Noticed.clear();
  OpenFiles = 0;
  return Warnings;
}

} // namespace zbrs
