# The Rust libraries of bridge/, as the target weir_bridge.

find_program(CARGO cargo REQUIRED)
file(GLOB bridge_sources CONFIGURE_DEPENDS bridge/Cargo.toml bridge/src/*.rs)
set(bridge_library ${PROJECT_BINARY_DIR}/libweir_bridge.a)

# ./dev chooses Cargo's folder and C compiler.
add_custom_command(OUTPUT ${bridge_library} DEPENDS ${bridge_sources} VERBATIM
  COMMAND ${CARGO} build --release --quiet --manifest-path ${PROJECT_SOURCE_DIR}/bridge/Cargo.toml
  COMMAND ${CMAKE_COMMAND} -E copy $ENV{CARGO_TARGET_DIR}/release/libweir_bridge.a ${bridge_library}
  COMMENT "Building the Rust libraries")
add_custom_target(weir_bridge_build DEPENDS ${bridge_library})

add_library(weir_bridge STATIC IMPORTED)
set_target_properties(weir_bridge PROPERTIES IMPORTED_LOCATION ${bridge_library})
add_dependencies(weir_bridge weir_bridge_build)
