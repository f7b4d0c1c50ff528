find_package(Threads REQUIRED)
zbrs_add_module(Harness PRIVATE zbrs::Collect zbrs::Pmu Threads::Threads)
