zbrs_add_module(Record
  PUBLIC zbrs::Collect zbrs::Pmu zbrs::SoftSample
  PRIVATE zbrs::Aggregate)
