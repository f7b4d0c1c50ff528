zbrs_add_module(Pgo
  PUBLIC zbrs::Flow
  PRIVATE zbrs::Binary zbrs::Elf LLVMDebugInfoDWARF LLVMMC LLVMProfileData
          TBB::tbb)
