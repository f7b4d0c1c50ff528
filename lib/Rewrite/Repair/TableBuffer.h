//===- TableBuffer.h - An unwind table whose address is not yet known -----===//
//
// Pointers in the table have a fixed size, so the table can be built and
// measured first, and its pointers resolved once it has an address. A value
// that does not fit is truncated, which the proof then reports.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_TABLEBUFFER_H
#define ZBRS_LIB_REWRITE_REPAIR_TABLEBUFFER_H

#include "ElfImage.h"

#include "zbrs/Elf/ExceptionTable.h"

#include "llvm/Support/LEB128.h"

namespace zbrs {

class TableBuffer {
public:
  size_t size() const { return Contents.size(); }

  void add(StringRef Data) { Contents += Data; }
  void add(const TableBuffer &Other) {
    for (const Pointer &Each : Other.Pointers)
      Pointers.push_back({size() + Each.Offset, Each.Encoding, Each.Target});
    add(Other.Contents);
  }
  /// Adds the lowest \p Size bytes.
  void addInteger(uint64_t Value, unsigned Size) {
    add({reinterpret_cast<const char *>(&Value), Size});
  }
  void addByte(uint8_t Value) { addInteger(Value, 1); }
  void addULEB(uint64_t Value) {
    llvm::raw_svector_ostream OS(Contents);
    llvm::encodeULEB128(Value, OS);
  }
  void addSLEB(int64_t Value) {
    llvm::raw_svector_ostream OS(Contents);
    llvm::encodeSLEB128(Value, OS);
  }
  void addNumber(uint64_t Value, uint8_t Encoding) {
    if (unsigned Size = sizeOfEncoding(Encoding))
      addInteger(Value, Size);
    else
      addULEB(Value);
  }
  void addPointer(LinkAddress Target, uint8_t Encoding) {
    setPointer(size(), Target, Encoding);
    addInteger(0, sizeOfEncoding(Encoding));
  }
  /// Has resolve() write \p Target into the existing field at \p Offset.
  void setPointer(size_t Offset, LinkAddress Target, uint8_t Encoding) {
    Pointers.push_back({Offset, Encoding, Target});
  }

  /// Returns the bytes of a table that lies at \p Address.
  ByteBuffer resolve(LinkAddress Address) && {
    for (auto [Offset, Encoding, Target] : Pointers) {
      // A null pointer is zero in every encoding.
      bool IsRelative =
          raw(Target) && (Encoding & 0x70) == llvm::dwarf::DW_EH_PE_pcrel;
      uint64_t Value = IsRelative ? Target - (Address + Offset) : raw(Target);
      std::memcpy(Contents.data() + Offset, &Value, sizeOfEncoding(Encoding));
    }
    return std::move(Contents);
  }

private:
  struct Pointer {
    size_t Offset;
    uint8_t Encoding;
    LinkAddress Target;
  };

  ByteBuffer Contents;
  std::vector<Pointer> Pointers;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_TABLEBUFFER_H
