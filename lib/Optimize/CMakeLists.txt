zbrs_add_module(Optimize
  PUBLIC zbrs::Formats zbrs::Report zbrs::Rewrite zbrs::Workload
  PRIVATE zbrs::Binary zbrs::Elf zbrs::Flow zbrs::Input)
