zbrs_add_module(Stale
  PUBLIC zbrs::Flow zbrs::Formats
  PRIVATE zbrs::Binary LLVMDemangle LLVMTransformUtils TBB::tbb)
