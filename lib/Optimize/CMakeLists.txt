find_package(Threads REQUIRED)
zbrs_add_module(Optimize
  PUBLIC zbrs::Driver
  PRIVATE zbrs::Elf zbrs::Profile Threads::Threads)
