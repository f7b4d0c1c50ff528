//===- Container.cpp - Find the records in a recording --------------------===//

#include "Container.h"

#include "FeatureParser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace zbrs {

using Ending = RecordStream::Ending;

static Error failHeader(const Twine &What) {
  return fail(What, "copy or record the file again");
}

static bool startsAsText(Bytes Start) {
  InputKind Kind = identifyInput(asText(Start));
  return Kind == InputKind::OtherText || Kind == InputKind::BoltScript ||
         isTextProfile(Kind);
}

static Error checkMagic(Bytes Start) {
  switch (StringRef Text = asText(Start); identifyInput(Text)) {
  case InputKind::PerfData:
    if (Text.starts_with("2ELIFREP"))
      return fail("the recording is from a big-endian machine",
                  "record on x86-64 or little-endian AArch64");
    if (Text.starts_with("PERFFILE"))
      return fail("the recording is in perf's obsolete first format",
                  "record again with a current perf, or with zbrs-record");
    return Error::success();
  case InputKind::Empty:
    return fail(FailureKind::UnknownFormat, "the file is empty",
                "record again, and check that the recorder reports no error");
  case InputKind::Counts:
    return fail("this is a counts file, not a recording",
                "give zbrs-convert or zbrs-merge its name; it cannot be piped");
  case InputKind::Elf:
    return fail("this is a program, not a recording",
                Setting::Input + " names the perf.data file");
  default:
    return fail(FailureKind::UnknownFormat, "not a perf.data file",
                Setting::Input +
                    " takes what zbrs-record or 'perf record' wrote; unpack it "
                    "first if it is in an archive");
  }
}

namespace {

/// Reads the sections of a file-mode recording.
class SectionReader {
public:
  SectionReader(int Descriptor, uint64_t FileSize, RecordingInfo &Info)
      : Descriptor(Descriptor), FileSize(FileSize), Info(Info) {}

  Error readEvents(const perf::FileHeader &Header) {
    std::optional<std::vector<uint8_t>> Table = read(Header.Attrs);
    if (!Table || Header.AttrSize < PERF_ATTR_SIZE_VER0 + sizeof(perf::Section))
      return failHeader(formatv("offset {0}: the event table is cut short or "
                                "corrupt",
                                Header.Attrs.Offset));
    for (ByteCursor Cursor(*Table); Cursor.rest().size() >= Header.AttrSize;) {
      Bytes Attr = Cursor.take(Header.AttrSize - sizeof(perf::Section));
      auto IdSection = Cursor.read<perf::Section>();
      std::optional<std::vector<uint8_t>> Ids = read(IdSection);
      if (!Ids)
        return failHeader(formatv("offset {0}: the event ids are cut short or "
                                  "corrupt",
                                  IdSection.Offset));
      if (Error Err = Info.Events->add(Attr, *Ids))
        return Err;
    }
    return Error::success();
  }

  void readFeatures(const perf::FileHeader &Header) {
    uint64_t Slot = Header.Data.Offset + Header.Data.Size;
    bool AllRead = true;
    for (unsigned Number = 0; Number < Header.Features.size() * 64; ++Number)
      if (Header.Features[Number / 64] >> Number % 64 & 1) {
        AllRead &= readFeature(Number, {Slot, sizeof(perf::Section)});
        Slot += sizeof(perf::Section);
      }
    if (!AllRead)
      Info.Warnings.push_back(
          {"the sections after the samples are cut short or corrupt",
           "every sample is there, but build ids may be missing"});
  }

private:
  bool holds(perf::Section Section) const {
    return Section.Size == 0 || (Section.Offset <= FileSize &&
                                 Section.Size <= FileSize - Section.Offset);
  }

  std::optional<std::vector<uint8_t>> read(perf::Section Section) {
    // Sections may overlap, so bound their sum, and not just each of them.
    constexpr uint64_t MaxBytes = 256 << 20;
    if (!holds(Section) || Section.Size > MaxBytes - BytesRead)
      return std::nullopt;
    BytesRead += Section.Size;
    std::vector<uint8_t> Data(Section.Size);
    if (!Data.empty() && ::pread(Descriptor, Data.data(), Data.size(),
                                 Section.Offset) != ssize_t(Data.size()))
      return std::nullopt;
    return Data;
  }

  bool readFeature(unsigned Number, perf::Section Slot) {
    std::optional<std::vector<uint8_t>> Entry = read(Slot);
    if (!Entry)
      return false;
    auto Section = ByteCursor(*Entry).read<perf::Section>();
    if (!isFeatureUsed(Number))
      return holds(Section);
    std::optional<std::vector<uint8_t>> Body = read(Section);
    return Body && parseFeature(Number, *Body, Info);
  }

  int Descriptor;
  uint64_t FileSize;
  RecordingInfo &Info;
  uint64_t BytesRead = 0;
};

struct OpenedFile {
  RecordStream Stream;
  std::optional<uint64_t> Size; ///< Of a regular file.
};

} // namespace

static Expected<OpenedFile> openFile(const std::string &Path) {
  FileDescriptor File(Path == "-" ? ::dup(STDIN_FILENO)
                                  : ::open(Path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat Status;
  if (!File || ::fstat(File.get(), &Status) != 0)
    return failErrno(errno, "cannot open the recording",
                     errno == EACCES
                         ? "a recording is private to the user who made it; "
                           "chown it, or convert it as that user"
                         : Setting::Input +
                               " names the file that the recorder wrote");
  OpenedFile Opened;
  if (S_ISREG(Status.st_mode)) {
    Opened.Size = Status.st_size;
    Opened.Stream.Source =
        std::make_unique<MappedSource>(File.get(), 0, Status.st_size);
  } else {
    Opened.Stream.Source = std::make_unique<StreamSource>(File.get());
  }
  Opened.Stream.File = std::move(File);
  return Opened;
}

/// Reads the sections, and narrows the stream to the data section.
static Error openFileMode(const perf::FileHeader &Header, uint64_t FileSize,
                          RecordStream &Stream, RecordingInfo &Info) {
  SectionReader Sections(Stream.File.get(), FileSize, Info);
  if (Error Err = Sections.readEvents(Header))
    return Err;
  uint64_t Begin = std::min(Header.Data.Offset, FileSize);
  uint64_t End = FileSize;
  if (Header.Data.Size == 0) {
    // The size and the features are the last things that a recorder writes.
    Stream.End = Ending::MayBeTorn;
    Info.Warnings.push_back({"the recorder did not finish this file",
                             "the samples that it wrote are used"});
  } else if (Header.Data.Size > FileSize - Begin) {
    Stream.End = Ending::Truncated;
  } else {
    End = Begin + Header.Data.Size;
    Sections.readFeatures(Header);
  }
  Stream.Source = std::make_unique<MappedSource>(Stream.File.get(), Begin, End);
  return Error::success();
}

/// Sections are found by seeking, so a piped file is first copied to disk.
static Error spool(OpenedFile &Opened) {
  ByteSource &Source = *Opened.Stream.Source;
  FileDescriptor Copy;
  std::error_code Code = openUnlinked(Copy);
  while (!Code && !Source.unread().empty()) {
    Code = writeAll(Copy.get(), Source.unread());
    Source.consume(Source.unread().size());
    if (Error Err = Source.refill().takeError())
      return Err;
  }
  if (Code)
    return failErrno(Code.value(), "cannot copy the piped file to TMPDIR",
                     "give " + Setting::Input +
                         " the file's name, or record with '" +
                         Setting::PipedOutput + "'");
  Opened.Size = Source.place().Offset;
  Opened.Stream.File = std::move(Copy);
  return Error::success();
}

/// The start of \p Opened must have been read.
static Expected<RecordStream>
openMainStream(OpenedFile Opened, bool IsInDirectory, RecordingInfo &Info) {
  RecordStream &Stream = Opened.Stream;
  Bytes Start = Stream.Source->unread();
  if (Error Err = checkMagic(Start))
    return Err;

  perf::FileHeader Header{};
  std::memcpy(&Header, Start.data(), std::min(Start.size(), sizeof(Header)));
  if (Header.Size == perf::PipeHeaderSize && Start.size() >= Header.Size) {
    Stream.Source->consume(perf::PipeHeaderSize);
    Stream.End = Ending::MayBeTorn;
    return std::move(Stream);
  }
  if (Header.Size == offsetof(perf::FileHeader, Features))
    Header.Features = {};
  else if (Header.Size < sizeof(Header) || Start.size() < sizeof(Header))
    return failHeader("offset 8: the header is cut short or corrupt");
  if (!Opened.Size)
    if (Error Err = spool(Opened))
      return Err;
  if (!IsInDirectory &&
      (Header.Features[0] >> unsigned(perf::Feature::Directory) & 1))
    return fail("this is only a part of what 'perf record --threads' wrote",
                "give " + Setting::Input + " the directory");
  if (Error Err = openFileMode(Header, *Opened.Size, Stream, Info))
    return Err;
  return std::move(Stream);
}

/// Returns the names data.0, data.1 and so on, up to the highest that is there,
/// so that a missing part is noticed.
static std::vector<std::string> listParts(StringRef Directory) {
  uint32_t Count = 0;
  std::error_code Code;
  for (llvm::sys::fs::directory_iterator Entry(Directory, Code), End;
       !Code && Entry != End; Entry.increment(Code)) {
    StringRef Name = StringRef(Entry->path()).rsplit('/').second;
    uint16_t Number;
    if (Name.consume_front("data.") && !Name.getAsInteger(10, Number))
      Count = std::max(Count, Number + 1U);
  }
  std::vector<std::string> Names;
  Names.reserve(Count);
  for (uint32_t I = 0; I < Count; ++I)
    Names.push_back(formatv("data.{0}", I));
  return Names;
}

Expected<Container> openContainer(StringRef Path, RecordingInfo &Info) {
  bool IsDirectory = Path != "-" && llvm::sys::fs::is_directory(Path);
  std::string MainPath = (Path + (IsDirectory ? "/data" : "")).str();
  if (IsDirectory && !llvm::sys::fs::exists(MainPath))
    return fail("this directory is not one that 'perf record --threads' wrote",
                "give " + Setting::Input + " a perf.data file");
  Expected<OpenedFile> Opened = openFile(MainPath);
  if (!Opened)
    return Opened.takeError();
  ByteSource &Start = *Opened->Stream.Source;
  if (Error Err = Start.require(sizeof(perf::FileHeader)).takeError())
    return Err;
  // Mapping a file does not consume it, but reading a pipe does.
  if (!IsDirectory && startsAsText(Start.unread()))
    return Container{.Text =
                         LineReader(std::move(Opened->Stream.File),
                                    Opened->Size ? Bytes() : Start.unread())};
  Expected<RecordStream> Main =
      openMainStream(std::move(*Opened), IsDirectory, Info);
  if (!Main)
    return Main.takeError();

  std::vector<RecordStream> Streams;
  Streams.push_back(std::move(*Main));
  if (!IsDirectory)
    return Container{std::move(Streams)};
  Streams.front().Name = "data";
  for (const std::string &Name : listParts(Path)) {
    Expected<OpenedFile> Part = openFile((Path + "/" + Name).str());
    if (!Part)
      return locate(Name, Part.takeError());
    Part->Stream.Name = Name;
    if (Streams.front().End == Ending::MayBeTorn)
      Part->Stream.End = Ending::MayBeTorn;
    Streams.push_back(std::move(Part->Stream));
  }
  return Container{std::move(Streams)};
}

} // namespace zbrs
