zbrs_add_module(Aggregate PUBLIC zbrs::PerfData PRIVATE TBB::tbb Boost::headers)
