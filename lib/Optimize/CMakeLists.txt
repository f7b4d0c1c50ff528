zbrs_add_module(Optimize
  PUBLIC zbrs::Formats zbrs::Report zbrs::Rewrite zbrs::Workload
  PRIVATE zbrs::Elf zbrs::Flow zbrs::Input)
