# Finds the libraries that zbrs is built with.

# Finds the newest LLVM that will do. One that the user points to, by LLVM_DIR
# or CMAKE_PREFIX_PATH, comes before any of the system's.
macro(zbrs_find_llvm)
  set(versions 22 21 20 19)
  if(ZBRS_LLVM_VERSION)
    set(versions ${ZBRS_LLVM_VERSION})
  endif()
  # A search that fails clears LLVM_DIR.
  set(named_directory ${LLVM_DIR})
  foreach(scope IN ITEMS named system)
    foreach(version IN LISTS versions)
      if(scope STREQUAL "named")
        set(places HINTS ${named_directory} NO_CMAKE_SYSTEM_PATH
                   NO_SYSTEM_ENVIRONMENT_PATH)
      else()
        set(places PATHS /usr/lib/llvm-${version} /usr/lib/llvm${version}
                         /usr/lib64/llvm${version} /usr/lib/llvm/${version})
      endif()
      if(NOT LLVM_FOUND)
        # LLVM's package matches on the minor version too, which is 1 in a release.
        find_package(LLVM ${version}.1 QUIET CONFIG ${places})
      endif()
    endforeach()
  endforeach()
  if(NOT LLVM_FOUND)
    list(JOIN versions ", " versions)
    message(FATAL_ERROR "Found no development files of LLVM ${versions}. "
      "utils/install-packages.sh names the package; for an LLVM outside /usr, "
      "add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION} from ${LLVM_DIR}")
endmacro()
zbrs_find_llvm()

# The tools start faster with static libraries, which some systems do not ship.
include(CMakeDependentOption)
cmake_dependent_option(ZBRS_LINK_LLVM_DYLIB "Link against the shared libLLVM" OFF
                       "TARGET LLVMSymbolize" ON)

# zstd's own CMake package is missing from some systems, and refuses to load
# after LLVM's module has defined one of its targets. So use that module.
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
find_package(zstd REQUIRED MODULE)

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS program_options)
find_package(TBB REQUIRED CONFIG)

# A compiler with its own sysroot, such as conda-forge's, sees neither Debian's
# library directory nor /usr/include. But only the system may have Zydis.
function(zbrs_find_zydis)
  if(NOT CMAKE_LIBRARY_ARCHITECTURE)
    set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)
  endif()
  find_package(zydis 4 REQUIRED CONFIG)
  # Zydis 4.0 names this library as a plain -lZycore.
  set_property(TARGET Zydis::Zydis PROPERTY INTERFACE_LINK_LIBRARIES Zycore::Zycore)
  # This comes last, so it supplies none of the C library's headers.
  target_compile_options(Zydis::Zydis INTERFACE -idirafter${zydis_INCLUDE_DIR})
  # As a run path, the system's directory would hide that compiler's libraries.
  if(zydis_LIB_DIR MATCHES "^/usr/lib")
    list(APPEND CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES ${zydis_LIB_DIR})
    return(PROPAGATE CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  endif()
endfunction()
if(ZBRS_HOST_IS_X86)
  zbrs_find_zydis()
endif()
