//===- ProbeSamples.cpp - Counts by pseudo-probe --------------------------===//

#include "ProbeSamples.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/MC/MCPseudoProbe.h"
#include "llvm/Support/MD5.h"

namespace zbrs {

using Probe = llvm::MCDecodedPseudoProbe;
using InlineNode = llvm::MCDecodedPseudoProbeInlineTree;
using Descriptor = llvm::MCPseudoProbeFuncDesc;

#if LLVM_VERSION_MAJOR > 19
static auto &listDescriptors(const llvm::MCPseudoProbeDecoder &Decoder) {
  return Decoder.getGUID2FuncDescMap();
}
static void forEachProbe(const llvm::MCPseudoProbeDecoder &Decoder,
                         llvm::function_ref<void(const Probe &)> Visit) {
  llvm::for_each(Decoder.getAddress2ProbesMap(), Visit);
}
static uint32_t callSiteOf(const InlineNode &Node) {
  return std::get<1>(Node.getInlineSite());
}
#else
static auto listDescriptors(const llvm::MCPseudoProbeDecoder &Decoder) {
  return llvm::make_second_range(Decoder.getGUID2FuncDescMap());
}
static void forEachProbe(const llvm::MCPseudoProbeDecoder &Decoder,
                         llvm::function_ref<void(const Probe &)> Visit) {
  for (const auto &[Address, Probes] : Decoder.getAddress2ProbesMap())
    llvm::for_each(Probes, Visit);
}
static uint32_t callSiteOf(const InlineNode &Node) {
  return std::get<1>(Node.ISite);
}
#endif

static const InlineNode &parentOf(const InlineNode &Node) {
  return *static_cast<const InlineNode *>(Node.Parent);
}

/// A call that lost its probe before it was inlined has no place in its caller,
/// so its code counts for the callee itself.
static bool hasCallSite(const InlineNode &Node) {
  return Node.hasInlineSite() && callSiteOf(Node);
}

namespace {

class ProbeCounter {
public:
  ProbeCounter(const DebugFile &Debug, const CodeCounts &Counts,
               llvm::UniqueStringSaver &Names)
      : Debug(Debug), Counts(Counts), Names(Names) {}

  Expected<FileSamples> run();

private:
  const Descriptor *describe(LinkAddress Start) const;
  bool decode();
  sp::FunctionSamples &samplesOf(const InlineNode &Node);
  void addBody(const Probe &Each, uint64_t Count);
  void addCall(const Probe &Site, const CountedCall &Call);

  const DebugFile &Debug;
  const CodeCounts &Counts;
  llvm::UniqueStringSaver &Names;
  llvm::MCPseudoProbeDecoder Decoder;
  llvm::DenseMap<uint64_t, const Descriptor *> Descriptors;
  /// The GUIDs of the functions of which any instruction has run.
  llvm::DenseSet<uint64_t> HaveRun;
  llvm::DenseMap<const InlineNode *, sp::FunctionSamples *> SamplesByNode;
  sp::FunctionSamples Discarded;
  FileSamples Result{{}, llvm::BitVector(Counts.Instructions.size())};
};

} // namespace

/// A symbol may have suffixes that its function's descriptor lacks.
const Descriptor *ProbeCounter::describe(LinkAddress Start) const {
  for (const Symbol &Each : Debug.symbolsAt(Start))
    for (StringRef Name = Each.Name;; Name = Name.rsplit('.').first) {
      if (const Descriptor *Found = Descriptors.lookup(llvm::MD5Hash(Name)))
        return Found;
      if (!Name.contains('.'))
        break;
    }
  return nullptr;
}

/// Decodes the probes of the listed functions alone.
bool ProbeCounter::decode() {
  Bytes Table = Debug.file().findSection(".pseudo_probe_desc")->Contents;
  if (!Decoder.buildGUID2FuncDescMap(Table.data(), Table.size()))
    return false;
  for (const Descriptor &Each : listDescriptors(Decoder))
    Descriptors[Each.FuncGUID] = &Each;

  // Probes are placed by their function's name, which namesakes would confuse.
  llvm::DenseMap<uint64_t, uint64_t> Starts;
  llvm::DenseSet<uint64_t> Wanted, Ambiguous;
  for (const Symbol &Each : Debug.symbols())
    if (auto [Known, IsNew] =
            Starts.try_emplace(llvm::MD5Hash(Each.Name), raw(Each.Address));
        Known->second != raw(Each.Address))
      Ambiguous.insert(Known->first);

  for (uint32_t Begin = 0, End; Begin < Counts.Instructions.size();
       Begin = End) {
    const CountedInstruction &First = Counts.Instructions[Begin];
    bool HasRun = false;
    for (End = Begin; End < Counts.Instructions.size() &&
                      Counts.Instructions[End].Function == First.Function;
         ++End)
      HasRun |= Counts.Instructions[End].Count != 0;
    const Descriptor *Function = describe(First.Address);
    if (!Function || Ambiguous.contains(Function->FuncGUID))
      continue;
    Result.IsCovered.set(Begin, End);
    Wanted.insert(Function->FuncGUID);
    if (HasRun)
      HaveRun.insert(Function->FuncGUID);
  }
  Table = Debug.file().findSection(".pseudo_probe")->Contents;
  return Wanted.empty() || Decoder.buildAddress2ProbeMap(
                               Table.data(), Table.size(), Wanted, Starts);
}

sp::FunctionSamples &ProbeCounter::samplesOf(const InlineNode &Node) {
  if (sp::FunctionSamples *Known = SamplesByNode.lookup(&Node))
    return *Known;
  sp::FunctionSamples *Samples = &Discarded;
  if (const Descriptor *Function = Descriptors.lookup(Node.Guid);
      Function && !isAmbiguous(Function->FuncName)) {
    StringRef Name = Names.save(StringRef(Function->FuncName));
    Samples = hasCallSite(Node)
                  ? &inlinedSamples(samplesOf(parentOf(Node)),
                                    {callSiteOf(Node), 0}, Name)
                  : &Result.Functions.create(sp::SampleContext(Name));
    Samples->setFunctionHash(Function->FuncHash);
  }
  return *(SamplesByNode[&Node] = Samples);
}

void ProbeCounter::addBody(const Probe &Each, uint64_t Count) {
  const InlineNode *Leaf = Each.getInlineTreeNode(), *Top = Leaf;
  while (Top->hasInlineSite())
    Top = &parentOf(*Top);
  if (!HaveRun.contains(Top->Guid))
    return;
  samplesOf(*Leaf).addBodySamples(Each.getIndex(), Each.getDiscriminator(),
                                  Count);
  if (Each.isEntry())
    samplesOf(*Leaf).addHeadSamples(Count);
  for (; hasCallSite(*Leaf); Leaf = &parentOf(*Leaf))
    samplesOf(*Leaf).addTotalSamples(Count);
  samplesOf(*Leaf).addTotalSamples(Count);
}

void ProbeCounter::addCall(const Probe &Site, const CountedCall &Call) {
  LinkAddress Target = Counts.Instructions[Call.Target].Address;
  const Descriptor *Function = describe(Target);
  StringRef Callee =
      Function
          ? StringRef(Function->FuncName)
          : sp::FunctionSamples::getCanonicalFnName(Debug.symbolAt(Target));
  if (!Callee.empty() && Debug.isEntry(Target))
    samplesOf(*Site.getInlineTreeNode())
        .addCalledTargetSamples(Site.getIndex(), 0,
                                sp::FunctionId(Names.save(Callee)), Call.Count);
}

Expected<FileSamples> ProbeCounter::run() {
  if (!decode())
    return fail("the pseudo-probes of '" + Debug.file().path() +
                    "' are damaged",
                "compile and link it again");
  forEachProbe(Decoder, [&](const Probe &Each) {
    if (auto Index = Counts.indexAt(LinkAddress(Each.getAddress())))
      addBody(Each, Counts.Instructions[*Index].Count);
  });
  for (const CountedCall &Call : Counts.Calls)
    if (Call.Source)
      if (const Probe *Site = Decoder.getCallProbeForAddr(
              raw(Counts.Instructions[*Call.Source].Address)))
        addCall(*Site, Call);
  return std::move(Result);
}

Expected<FileSamples> countProbes(const DebugFile &Debug,
                                  const CodeCounts &Counts,
                                  llvm::UniqueStringSaver &Names) {
  return ProbeCounter(Debug, Counts, Names).run();
}

} // namespace zbrs
