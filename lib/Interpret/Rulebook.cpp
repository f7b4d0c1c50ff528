//===- Rulebook.cpp - Finds the semantics of an instruction ---------------===//

#include "Rulebook.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

#include <vector>

namespace zbrs::x86 {

static std::vector<Rules> indexRules() {
  llvm::StringMap<Rules> ByName;
  for (auto Family :
       {arithmeticRules(), bitRules(), environmentRules(), moveRules(),
        multiplyRules(), shiftRules(), stringRules()})
    for (const IntegerRule &Rule : Family)
      ByName[Rule.Mnemonic].Integer = &Rule;
  for (auto Family : {floatRules(), laneRules(), maskRules(), shuffleRules(),
                      textSearchRules(), vectorMoveRules()})
    for (const VectorRule &Rule : Family)
      for (std::string Prefix : {"", "v"})
        ByName[Prefix + Rule.Mnemonic].Vector = &Rule;

  for (const VectorRule &Rule : evexRules())
    ByName[std::string("v") + Rule.Mnemonic].Evex = &Rule;

  std::vector<Rules> Index;
  for (unsigned I = 0; I <= ZYDIS_MNEMONIC_MAX_VALUE; ++I)
    Index.push_back(ByName.lookup(ZydisMnemonicGetString(ZydisMnemonic(I))));
  return Index;
}

Rules findRules(ZydisMnemonic Mnemonic) {
  static const std::vector<Rules> Index = indexRules();
  return Index[Mnemonic];
}

bool hasBoundedEffects(const ZydisDecodedInstruction &Info) {
  switch (Info.mnemonic) {
  case ZYDIS_MNEMONIC_CPUID:
  case ZYDIS_MNEMONIC_LEA:
  case ZYDIS_MNEMONIC_RDSSPQ:
  case ZYDIS_MNEMONIC_RDTSC:
  case ZYDIS_MNEMONIC_RDTSCP:
    return true;
  case ZYDIS_MNEMONIC_CLI:
  case ZYDIS_MNEMONIC_FLDENV:
  case ZYDIS_MNEMONIC_FNINIT:
  case ZYDIS_MNEMONIC_FNSTENV:
  case ZYDIS_MNEMONIC_FXRSTOR:
  case ZYDIS_MNEMONIC_FXRSTOR64:
  case ZYDIS_MNEMONIC_LDMXCSR:
  case ZYDIS_MNEMONIC_STI:
  case ZYDIS_MNEMONIC_VLDMXCSR:
  case ZYDIS_MNEMONIC_VZEROALL:
    return false;
  default:
    break;
  }
  static constexpr ZydisInstructionCategory Bounded[] = {
      ZYDIS_CATEGORY_DATAXFER,   ZYDIS_CATEGORY_BINARY,
      ZYDIS_CATEGORY_LOGICAL,    ZYDIS_CATEGORY_SHIFT,
      ZYDIS_CATEGORY_ROTATE,     ZYDIS_CATEGORY_CMOV,
      ZYDIS_CATEGORY_SETCC,      ZYDIS_CATEGORY_BITBYTE,
      ZYDIS_CATEGORY_CONVERT,    ZYDIS_CATEGORY_SEMAPHORE,
      ZYDIS_CATEGORY_FLAGOP,     ZYDIS_CATEGORY_ADOX_ADCX,
      ZYDIS_CATEGORY_BMI1,       ZYDIS_CATEGORY_BMI2,
      ZYDIS_CATEGORY_LZCNT,      ZYDIS_CATEGORY_RDRAND,
      ZYDIS_CATEGORY_RDSEED,     ZYDIS_CATEGORY_RDPID,
      ZYDIS_CATEGORY_X87_ALU,    ZYDIS_CATEGORY_FCMOV,
      ZYDIS_CATEGORY_MMX,        ZYDIS_CATEGORY_SSE,
      ZYDIS_CATEGORY_STTNI,      ZYDIS_CATEGORY_LOGICAL_FP,
      ZYDIS_CATEGORY_AVX,        ZYDIS_CATEGORY_AVX2,
      ZYDIS_CATEGORY_BROADCAST,  ZYDIS_CATEGORY_VFMA,
      ZYDIS_CATEGORY_AES,        ZYDIS_CATEGORY_VAES,
      ZYDIS_CATEGORY_SHA,        ZYDIS_CATEGORY_PCLMULQDQ,
      ZYDIS_CATEGORY_VPCLMULQDQ, ZYDIS_CATEGORY_GFNI,
      ZYDIS_CATEGORY_AVX512,     ZYDIS_CATEGORY_AVX512_VBMI,
      ZYDIS_CATEGORY_VBMI2,      ZYDIS_CATEGORY_KMASK,
      ZYDIS_CATEGORY_BLEND,      ZYDIS_CATEGORY_COMPRESS,
      ZYDIS_CATEGORY_EXPAND};
  return llvm::is_contained(Bounded, Info.meta.category) &&
         !(Info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED);
}

bool isForXeonPhi(const ZydisDecodedInstruction &Info) {
  return llvm::is_contained(
      {ZYDIS_ISA_EXT_KNC, ZYDIS_ISA_EXT_KNCE, ZYDIS_ISA_EXT_KNCV},
      Info.meta.isa_ext);
}

bool hasNoEffect(const ZydisDecodedInstruction &Info) {
  return llvm::is_contained({ZYDIS_CATEGORY_NOP, ZYDIS_CATEGORY_WIDENOP,
                             ZYDIS_CATEGORY_PREFETCH},
                            Info.meta.category) ||
         llvm::is_contained({ZYDIS_MNEMONIC_ENDBR64, ZYDIS_MNEMONIC_LFENCE,
                             ZYDIS_MNEMONIC_MFENCE, ZYDIS_MNEMONIC_SFENCE},
                            Info.mnemonic);
}

bool needsAlignment(const ZydisDecodedInstruction &Info, unsigned AccessSize) {
  if (AccessSize < 16)
    return false;
  if (Info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
    return llvm::is_contained({ZYDIS_EXCEPTION_CLASS_AVX1,
                               ZYDIS_EXCEPTION_CLASS_E1,
                               ZYDIS_EXCEPTION_CLASS_E1NF},
                              Info.meta.exception_class);
  return Info.meta.category != ZYDIS_CATEGORY_X87_ALU &&
         !llvm::is_contained(
             {ZYDIS_MNEMONIC_MOVUPS, ZYDIS_MNEMONIC_MOVUPD,
              ZYDIS_MNEMONIC_MOVDQU, ZYDIS_MNEMONIC_LDDQU,
              ZYDIS_MNEMONIC_MASKMOVDQU, ZYDIS_MNEMONIC_PCMPISTRI,
              ZYDIS_MNEMONIC_PCMPISTRM, ZYDIS_MNEMONIC_PCMPESTRI,
              ZYDIS_MNEMONIC_PCMPESTRM},
             Info.mnemonic);
}

} // namespace zbrs::x86
