zbrs_add_module(Formats
  PUBLIC zbrs::Counts zbrs::Flow
  PRIVATE zbrs::Binary zbrs::Elf LLVMDebugInfoDWARF LLVMMC LLVMProfileData
          LLVMTransformUtils TBB::tbb)
zbrs_group_sources(Formats Bolt Propeller Sample)
