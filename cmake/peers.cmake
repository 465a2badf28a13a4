set(WAVELANE_PEERS "" CACHE STRING "Prefixes that are searched for peers, and for nothing else")

# Finds another codec, and makes it the target peer::<name> in the calling folder.
#
#   HEADER    a header to look for
#   FOLDER    where it lies under include/, as a pattern
#   LIBRARY   names of the library
#   NEEDS     text in the header that shows the release to be recent enough
#   PREFIXES  more places to search
function(find_peer name)
  cmake_parse_arguments(PARSE_ARGV 1 peer "" "HEADER;FOLDER;NEEDS" "LIBRARY;PREFIXES")
  foreach(prefix IN LISTS WAVELANE_PEERS peer_PREFIXES CMAKE_PREFIX_PATH CMAKE_SYSTEM_PREFIX_PATH)
    file(GLOB header "${prefix}/include/${peer_FOLDER}/${peer_HEADER}")
    if(header)
      list(GET header -1 header)
      file(READ "${header}" text)
      find_library(library NAMES ${peer_LIBRARY} NO_CACHE NO_DEFAULT_PATH PATHS "${prefix}"
        PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
      if(library AND text MATCHES "${peer_NEEDS}")
        break()
      endif()
      unset(library)
    endif()
  endforeach()
  if(NOT library)
    message(STATUS "Peer ${name}: not found")
    return()
  endif()
  message(STATUS "Peer ${name}: ${library}")

  # Linking a copy keeps the peer's prefix off the run path, where its libpng or libstdc++ would
  # displace the system's. It also lets bin/ and lib/ be copied to another machine.
  set(copies "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/peers/${name}")
  file(COPY "${library}" DESTINATION "${copies}" FOLLOW_SYMLINK_CHAIN)
  cmake_path(GET library FILENAME file)
  cmake_path(GET header PARENT_PATH headers)
  add_library(peer::${name} INTERFACE IMPORTED)
  target_include_directories(peer::${name} INTERFACE "${headers}")
  target_link_libraries(peer::${name} INTERFACE "${copies}/${file}")
endfunction()
