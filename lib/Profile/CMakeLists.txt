zbrs_add_module(Profile PUBLIC zbrs::Support PRIVATE TBB::tbb)
