//===- BuildId.cpp - The identity of a linked file ------------------------===//

#include "zbrs/Counts/BuildId.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace zbrs {

BuildId::BuildId(Bytes Id) : Size(std::min(Id.size(), MaxSize)) {
  std::copy_n(Id.begin(), Size, Padded.begin());
}

// GNU ld does not pad the last note, for which LLVM refuses the section.
BuildId BuildId::fromNotes(Bytes Notes, size_t Alignment) {
  for (ByteCursor Cursor(Notes); !Cursor.empty();) {
    auto Align = [&] {
      size_t Offset = Notes.size() - Cursor.rest().size();
      Cursor.skip(llvm::alignTo(Offset, Alignment) - Offset);
    };
    auto Header = Cursor.read<llvm::ELF::Elf64_Nhdr>();
    llvm::StringRef Name = Cursor.readPadded(Header.n_namesz);
    Align();
    Bytes Contents = Cursor.take(Header.n_descsz);
    if (Header.n_type == llvm::ELF::NT_GNU_BUILD_ID &&
        Name == llvm::ELF::ELF_NOTE_GNU)
      return BuildId(Contents);
    Align();
  }
  return {};
}

std::string BuildId::toHex() const {
  return llvm::toHex(asText(bytes()), /*LowerCase=*/true);
}

bool BuildId::isTwinOf(const BuildId &Other) const {
  size_t Kept = inheritedSize(Size);
  return Kept && Padded[Size - 1] == (Other.Padded[Size - 1] ^ 1) &&
         std::equal(&Padded[Size - Kept], &Padded[Size - 1],
                    &Other.Padded[Size - Kept]);
}

} // namespace zbrs
