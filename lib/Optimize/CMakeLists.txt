find_package(Threads REQUIRED)
zbrs_add_module(Optimize
  PUBLIC zbrs::Driver
  PRIVATE zbrs::Inspect zbrs::Repair zbrs::Report Threads::Threads)
