# Defines the module zbrs::<name> from the sources in the current directory.
# Each module has its own include directory, and lists the modules whose headers
# it includes; utils/check-layers.py holds it to that.
function(zbrs_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(zbrs${name} STATIC ${sources})
  add_library(zbrs::${name} ALIAS zbrs${name})
  target_include_directories(zbrs${name} PUBLIC include)
  target_link_libraries(zbrs${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

file(GLOB modules CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
