zbrs_add_module(Repair
  PUBLIC zbrs::Binary zbrs::Elf
  PRIVATE LLVMDebugInfoDWARF LLVMObjCopy)
