zbrs_add_module(Aggregate
  PUBLIC zbrs::Counts zbrs::PerfData
  PRIVATE TBB::tbb Boost::headers)
