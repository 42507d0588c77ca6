# One static library a folder, each built on the one declared before it.

add_library(weir_warnings INTERFACE)
# Designated initialisers leave members at their defaults on purpose.
target_compile_options(weir_warnings INTERFACE -Wall -Wextra -Wconversion -Werror
                                               -Wno-missing-field-initializers)

# Every layer reuses this one precompiled header, so all must compile with the same flags.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(weir_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(weir_precompiled PRIVATE weir_warnings)
target_precompile_headers(
  weir_precompiled PRIVATE <algorithm> <chrono> <expected> <filesystem> <functional> <map> <memory>
  <mutex> <optional> <set> <span> <stop_token> <string> <thread> <unordered_map> <variant> <vector>)

function(weir_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(REMOVE_ITEM sources ${heavy_sources})
  add_library(weir_${folder} STATIC ${sources})
  target_include_directories(weir_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(weir_${folder} PRIVATE weir_warnings ${ARGN})
  target_precompile_headers(weir_${folder} REUSE_FROM weir_precompiled)
  if(WEIR_LAYERS)
    list(GET WEIR_LAYERS -1 below)
    target_link_libraries(weir_${folder} PUBLIC weir_${below})
  endif()
  set(WEIR_LAYERS ${WEIR_LAYERS} ${folder} PARENT_SCOPE)
endfunction()

function(weir_check_layers target)
  list(JOIN WEIR_LAYERS "," layers)
  add_custom_target(weir_layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLAYERS=${layers}
                                        -P ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake
                    COMMENT "Checking the layers")
  add_dependencies(${target} weir_layers)
endfunction()

# Compiles every file under FOLDERS into the target, for FUNCTION to give by its path from ROOT.
function(weir_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;FUNCTION;ROOT" "FOLDERS;DEPENDS")
  set(output ${PROJECT_BINARY_DIR}/${target}_files.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  list(JOIN arg_FOLDERS "," folders)
  add_custom_command(OUTPUT ${output} DEPENDS ${script} ${arg_DEPENDS} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DHEADER=${arg_HEADER} -DFUNCTION=${arg_FUNCTION}
            -DROOT=${arg_ROOT} -DFOLDERS=${folders} -P ${script})
  target_sources(${target} PRIVATE ${output})
endfunction()
