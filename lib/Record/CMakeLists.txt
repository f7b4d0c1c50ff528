zbrs_add_module(Record PUBLIC zbrs::PerfData zbrs::Pmu PRIVATE LLVMObject)
