find_package(Threads REQUIRED)
zbrs_add_module(Optimize
  PUBLIC zbrs::Harness zbrs::Pgo zbrs::Pmu zbrs::Report zbrs::Rewrite
  PRIVATE zbrs::Binary zbrs::Collect zbrs::Elf zbrs::Flow zbrs::Formats
          zbrs::Input zbrs::Record zbrs::Stale
          Threads::Threads)
