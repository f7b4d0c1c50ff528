//===- Outputs.cpp - What the runs of two binaries wrote ------------------===//

#include "Outputs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <filesystem>
#include <sys/stat.h>
#include <thread>

namespace zbrs {

bool OutputHistory::varies() const { return !llvm::all_equal(Hashes[Old]); }

bool OutputHistory::isNeverWritten(Variant Which) const {
  return llvm::count(Hashes[Which], Unwritten) == std::ssize(Hashes[Which]);
}

size_t OutputHistory::countOddRuns() const {
  return Hashes[New].size() - llvm::count(Hashes[New], Hashes[Old].front());
}

static Expected<uint64_t> hashFile(const std::string &Path, uint64_t IfEmpty) {
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return failErrno(File.getError().value(), "cannot read '" + Path + "'",
                     "the workload's output must be readable, to be compared");
  StringRef Contents = (*File)->getBuffer();
  return Contents.empty() ? IfEmpty : llvm::xxh3_64bits(Contents);
}

Error StreamOutput::addRun(Variant Which) {
  Expected<uint64_t> Hash = hashFile(Path, OutputHistory::Unwritten);
  if (!Hash)
    return Hash.takeError();
  auto &Hashes = History.Hashes;
  Hashes[Which].push_back(*Hash);
  if (Which == Old && Hashes[Old].size() == 1)
    ::rename(Path.c_str(), (Path + ".first").c_str());
  else if (Which == New && *Hash != Hashes[Old].front())
    ::rename(Path.c_str(), (Path + ".odd").c_str());
  return Error::success();
}

std::string StreamOutput::quoteFirstDifference() const {
  auto First = llvm::MemoryBuffer::getFile(Path + ".first");
  auto Odd = llvm::MemoryBuffer::getFile(Path + ".odd");
  if (!First || !Odd)
    return "";
  StringRef Was = (*First)->getBuffer(), Is = (*Odd)->getBuffer();
  StringRef Common =
      Was.take_front(std::ranges::mismatch(Was, Is).in1 - Was.begin());
  size_t LineStart = Common.rfind('\n') + 1;
  auto Quote = [&](StringRef Text) {
    constexpr size_t Width = 100;
    std::string Quoted;
    llvm::raw_string_ostream(Quoted).write_escaped(
        Text.substr(LineStart, Width).split('\n').first);
    return Quoted;
  };
  return formatv("line {0} was \"{1}\", and is \"{2}\"\n",
                 Common.count('\n') + 1, Quote(Was), Quote(Is));
}

std::map<std::string, FileOutput::Stamp> FileOutput::listFiles() const {
  std::map<std::string, Stamp> Found;
  auto Add = [&](const std::string &Name) {
    if (struct stat Info;
        ::stat(Name.c_str(), &Info) == 0 && S_ISREG(Info.st_mode))
      Found[Name] = {Info.st_ino, Info.st_ctim.tv_sec, Info.st_ctim.tv_nsec};
  };
  Add(Path);
  std::error_code Code;
  for (std::filesystem::recursive_directory_iterator Entry(
           Path, std::filesystem::directory_options::skip_permission_denied,
           Code),
       End;
       !Code && Entry != End; Entry.increment(Code))
    Add(Entry->path());
  return Found;
}

void FileOutput::beginRun() {
  Earlier = listFiles();
  // The clock that stamps files advances only with the kernel's tick.
  std::this_thread::sleep_for(std::chrono::milliseconds(11));
}

Error FileOutput::addRun(Variant Which) {
  ++Runs[Which];
  std::map<std::string, uint64_t> Written;
  for (const auto &[Name, Now] : listFiles())
    if (auto Was = Earlier.find(Name);
        Was == Earlier.end() || Was->second != Now) {
      if (Error Err = hashFile(Name, /*IfEmpty=*/1).moveInto(Written[Name]))
        return Err;
      Files.try_emplace(Name);
    }
  for (auto &[Name, History] : Files) {
    for (Variant Each : {Old, New})
      History.Hashes[Each].resize(Runs[Each], OutputHistory::Unwritten);
    History.Hashes[Which].back() = Written[Name];
  }
  return Error::success();
}

} // namespace zbrs
