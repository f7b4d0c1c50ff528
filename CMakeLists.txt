cmake_minimum_required(VERSION 3.25)
project(zbrs VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A profile toolchain for LLVM's BOLT")

option(ZBRS_BUILD_TESTS "Build the tests, which need Catch2 and lit" OFF)
option(ZBRS_WERROR "Treat compiler warnings as errors" OFF)
set(ZBRS_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
set(ZBRS_LLVM_VERSION "" CACHE STRING
    "The major version of LLVM to use; by default, the newest that will do")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Installed tools must find libraries that lie outside the system's directories.
option(CMAKE_INSTALL_RPATH_USE_LINK_PATH "Keep run paths when installing" ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${ZBRS_WERROR}>:-Werror>)
# GCC 12 warns wrongly about "literal" + std::string (its bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Clang warns of what libstdc++ 12 does inside std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

if(ZBRS_SANITIZE)
  # Debian's LLVM has no RTTI for the vptr check to read.
  add_compile_options(-fsanitize=${ZBRS_SANITIZE} -fno-sanitize=vptr
                      -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${ZBRS_SANITIZE})
endif()

include(GNUInstallDirs)

# The software sources of zbrs-record trace and interpret x86-64 code.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" ZBRS_HOST_IS_X86)
if(ZBRS_BUILD_TESTS AND NOT ZBRS_HOST_IS_X86)
  message(FATAL_ERROR "The tests run x86-64 programs; set ZBRS_BUILD_TESTS=OFF")
endif()

include(utils/cmake/Dependencies.cmake)

add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(utils/archive)
add_subdirectory(utils/bench)
include(utils/cmake/Packaging.cmake)
if(ZBRS_BUILD_TESTS)
  add_subdirectory(test)
endif()
