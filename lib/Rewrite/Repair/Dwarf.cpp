//===- Dwarf.cpp - DWARF, read where it can be edited ---------------------===//

#include "Dwarf.h"

#include "zbrs/Support/Failure.h"

namespace zbrs {

Dwarf::Dwarf(const ElfFile &File) : File(File) {
  for (const Section &Each : File.sections())
    if (Each.Name.starts_with(".debug_"))
      Sections[Each.Name.drop_front()] = llvm::MemoryBuffer::getMemBuffer(
          asText(Each.Contents), Each.Name, /*RequiresNullTerminator=*/false);
  auto Note = [this](Error Err) {
    std::string Text = toString(std::move(Err));
    if (Problem.empty())
      Problem = Text;
  };
  Context = llvm::DWARFContext::create(Sections, /*AddrSize=*/8,
                                       /*isLittleEndian=*/true, Note,
                                       llvm::consumeError);
}

Bytes Dwarf::section(StringRef Name) const {
  const Section *Found = File.findSection(Name);
  return Found ? Found->Contents : Bytes();
}

Error Dwarf::takeProblem() {
  return Problem.empty() ? Error::success() : fail(std::exchange(Problem, ""));
}

void Dwarf::applyPatches(ElfImage &Image) const {
  for (const auto &[Place, Contents] : Patches)
    std::ranges::copy(Contents, Image.edit(Place));
}

} // namespace zbrs
