zbrs_add_module(Record PUBLIC zbrs::PerfData PRIVATE LLVMObject)
