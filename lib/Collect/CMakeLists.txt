find_package(Threads REQUIRED)
zbrs_add_module(Collect
  PUBLIC zbrs::PerfData zbrs::Pmu
  PRIVATE LLVMObject Threads::Threads)
