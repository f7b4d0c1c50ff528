zbrs_add_module(Disasm
  PUBLIC zbrs::Support
  PRIVATE LLVMMC LLVMMCDisassembler LLVMX86Desc LLVMX86Disassembler LLVMX86Info
          LLVMAArch64Desc LLVMAArch64Disassembler LLVMAArch64Info)
