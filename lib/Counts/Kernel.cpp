//===- Kernel.cpp - What is the kernel's, and how it is counted -----------===//

#include "zbrs/Counts/Kernel.h"

#include "llvm/Support/Path.h"

#include <algorithm>

namespace zbrs {

std::string nameModule(StringRef Module) {
  std::string Name = ("[" + Module + ".ko]").str();
  std::ranges::replace(Name, '-', '_');
  return Name;
}

StringRef moduleOf(StringRef Name) {
  return Name.consume_front("[") && Name.consume_back(".ko]") ? Name : "";
}

std::string nameKernelFile(StringRef Path) {
  StringRef File = llvm::sys::path::filename(Path);
  if (File.ends_with(".ko") || llvm::sys::path::stem(File).ends_with(".ko"))
    return nameModule(File.rsplit(".ko").first);
  return File.starts_with("vmlinux") ? VmlinuxName.str() : "";
}

} // namespace zbrs
