find_package(Threads REQUIRED)
zbrs_add_module(Workload
  PUBLIC zbrs::Collect zbrs::Formats zbrs::Input zbrs::Pmu
  PRIVATE zbrs::Record Threads::Threads)
