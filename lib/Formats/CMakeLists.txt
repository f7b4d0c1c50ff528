zbrs_add_module(Formats
  PUBLIC zbrs::Counts zbrs::Flow
  PRIVATE zbrs::Binary zbrs::Elf LLVMDebugInfoDWARF LLVMMC LLVMProfileData
          TBB::tbb)
zbrs_group_sources(Formats Bolt Sample)
