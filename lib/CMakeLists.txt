# Defines the module zbrs::<name> from the sources in the current directory.
# Each module has its own include directory, and lists the modules whose headers
# it includes; utils/check-layers.py holds it to that.
function(zbrs_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  if(ZBRS_LINK_LLVM_DYLIB)
    list(TRANSFORM arg_PUBLIC REPLACE "^LLVM.+" LLVM)
    list(TRANSFORM arg_PRIVATE REPLACE "^LLVM.+" LLVM)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(zbrs${name} STATIC ${sources})
  add_library(zbrs::${name} ALIAS zbrs${name})
  target_include_directories(zbrs${name} PUBLIC include)
  target_link_libraries(zbrs${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# For a module that is too large to compile as one file on a machine of few
# cores: makes a unity file of each of the given subdirectories.
function(zbrs_group_sources name)
  set_target_properties(zbrs${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
  foreach(part IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${part})
  endforeach()
endfunction()

file(GLOB modules CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
