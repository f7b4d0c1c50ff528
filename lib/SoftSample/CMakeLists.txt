if(NOT ZBRS_HOST_IS_X86)
  # The command line still names the options, and the planner refuses them.
  add_library(zbrsSoftSample STATIC Novelty.cpp)
  add_library(zbrs::SoftSample ALIAS zbrsSoftSample)
  target_include_directories(zbrsSoftSample PUBLIC include)
  target_link_libraries(zbrsSoftSample PUBLIC zbrs::Collect)
  return()
endif()

zbrs_add_module(SoftSample
  PUBLIC zbrs::Collect zbrs::PerfData
  PRIVATE zbrs::Interpret zbrs::Pmu Zydis::Zydis)
