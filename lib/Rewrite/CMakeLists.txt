zbrs_add_module(Rewrite
  PUBLIC zbrs::Binary zbrs::Elf zbrs::Flow zbrs::Formats
  PRIVATE zbrs::Collect zbrs::Disasm LLVMDebugInfoDWARF LLVMObjCopy)
target_include_directories(zbrsRewrite PRIVATE .)
zbrs_group_sources(Rewrite Equivalence Pins Repair)
