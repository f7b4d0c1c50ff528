if(NOT ZBRS_HOST_IS_X86)
  # The command line still names the options, and the planner refuses them.
  add_library(zbrsSoftSample INTERFACE)
  add_library(zbrs::SoftSample ALIAS zbrsSoftSample)
  target_include_directories(zbrsSoftSample INTERFACE include)
  target_link_libraries(zbrsSoftSample INTERFACE zbrs::Collect)
  return()
endif()

find_package(zydis 4 REQUIRED CONFIG)
zbrs_add_module(SoftSample
  PUBLIC zbrs::Collect zbrs::PerfData
  PRIVATE zbrs::Interpret zbrs::Pmu Zydis::Zydis)
