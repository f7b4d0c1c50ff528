zbrs_add_module(Driver
  PUBLIC zbrs::Pmu zbrs::SoftSample
  PRIVATE zbrs::Aggregate zbrs::Attribute zbrs::Report TBB::tbb)
