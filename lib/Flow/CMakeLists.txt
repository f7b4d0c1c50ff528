zbrs_add_module(Flow PUBLIC zbrs::Binary zbrs::Counts PRIVATE TBB::tbb)
