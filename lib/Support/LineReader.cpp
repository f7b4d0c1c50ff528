//===- LineReader.cpp - Stream the lines of a text input ------------------===//

#include "zbrs/Support/LineReader.h"

#include "zbrs/Support/Failure.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zbrs {

Expected<LineReader> LineReader::open(StringRef Path) {
  FileDescriptor File(Path == "-"
                          ? ::dup(STDIN_FILENO)
                          : ::open(Path.str().c_str(), O_RDONLY | O_CLOEXEC));
  if (!File)
    return failErrno(errno, "cannot open", "name a file that you can read");
  return LineReader(std::move(File));
}

LineReader::LineReader(FileDescriptor File, Bytes Start)
    : File(std::move(File)), Buffer(Start.begin(), Start.end()),
      End(Start.size()), IsDrained(!this->File) {}

Error LineReader::failAtLine(const Twine &Message, const Twine &Note) const {
  return fail("line " + Twine(LineNumber) + ": " + Message, Note);
}

Error LineReader::refill() {
  constexpr size_t ReadSize = 64 << 10; // Stays in the CPU's cache.
  if (Begin != 0)
    std::memmove(Buffer.data(), Buffer.data() + Begin, End - Begin);
  End -= std::exchange(Begin, 0);
  Buffer.resize(std::max(Buffer.size(), End + ReadSize));
  ssize_t Size = llvm::sys::RetryAfterSignal(-1, ::read, File.get(),
                                             Buffer.data() + End, ReadSize);
  if (Size < 0)
    return failErrno(errno, "cannot read");
  if (struct stat Status; Size == 0 && ::fstat(File.get(), &Status) == 0 &&
                          S_ISREG(Status.st_mode) &&
                          ::lseek(File.get(), 0, SEEK_CUR) > Status.st_size)
    return fail("the file was cut short while it was read",
                "run again when nothing is writing to it");
  End += Size;
  IsDrained = Size == 0;
  return Error::success();
}

static Error checkFirstLine(StringRef Line, bool HasNewline) {
  if (Line.starts_with("\xFF\xFE") || Line.starts_with("\xFE\xFF"))
    return fail("the text is in UTF-16", "save it as UTF-8");
  if (!HasNewline && Line.rtrim('\r').contains('\r') && !Line.contains('\0'))
    return fail("the lines end in a carriage return alone",
                R"(pass the text through tr '\r' '\n')");
  return Error::success();
}

Expected<std::optional<StringRef>> LineReader::readLine() {
  constexpr StringRef ByteOrderMark = "\xEF\xBB\xBF";
  constexpr size_t MaxRawSize = ByteOrderMark.size() + MaxLineSize + 1;
  auto Unread = [&] { return StringRef(Buffer.data() + Begin, End - Begin); };
  size_t Newline = Unread().find('\n');
  while (Newline == StringRef::npos && !IsDrained &&
         Unread().size() <= MaxRawSize) {
    size_t Searched = Unread().size();
    if (Error Err = refill())
      return Err;
    Newline = Unread().find('\n', Searched);
  }
  if (Unread().empty())
    return std::nullopt;

  StringRef Line = Unread().take_front(Newline);
  LineBegin = Begin;
  Begin = std::min(Begin + Line.size() + 1, End);
  if (++LineNumber == 1) {
    if (Error Err = checkFirstLine(Line, Newline != StringRef::npos))
      return Err;
    if (Line.starts_with(ByteOrderMark))
      Line = Line.drop_front(ByteOrderMark.size());
  }
  Line.consume_back("\r");
  if (Line.size() > MaxLineSize)
    return failAtLine(
        formatv("the line is past the limit of {0} MiB", MaxLineSize >> 20),
        "check that this is the right file");
  return Line;
}

} // namespace zbrs
