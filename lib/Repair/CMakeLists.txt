zbrs_add_module(Repair PUBLIC zbrs::Elf PRIVATE LLVMDebugInfoDWARF LLVMObjCopy)
