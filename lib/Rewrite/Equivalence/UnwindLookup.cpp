//===- UnwindLookup.cpp - What the unwinder finds at an address -----------===//

#include "UnwindLookup.h"

#include "llvm/Object/Decompressor.h"

namespace zbrs {

Expected<std::string> readDebugFrameSection(const ElfFile &File) {
  const Section *Home = File.findSection(".debug_frame");
  if (!Home)
    return "";
  if (!Home->IsCompressed)
    return asText(Home->Contents).str();
  auto Reader = llvm::object::Decompressor::create(
      Home->Name, asText(Home->Contents), /*IsLE=*/true, /*Is64Bit=*/true);
  std::string Plain;
  if (Error Err =
          Reader ? Reader->resizeAndDecompress(Plain) : Reader.takeError())
    return File.damaged(std::move(Err));
  return Plain;
}

} // namespace zbrs
