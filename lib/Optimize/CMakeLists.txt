find_package(Threads REQUIRED)
zbrs_add_module(Optimize
  PUBLIC zbrs::Harness zbrs::Pgo zbrs::Pmu
  PRIVATE zbrs::Binary zbrs::Collect zbrs::Elf zbrs::Flow zbrs::Formats
          zbrs::Input zbrs::Inspect zbrs::Record zbrs::Repair zbrs::Report
          zbrs::Stale Threads::Threads)
