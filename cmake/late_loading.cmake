# Loading Arrow and the clouds' SDKs, with the 130 libraries that they need, takes longer than most
# commands do. So the files that use them are a module, which the program loads when it first calls
# into it. Libraries with a C interface are loaded in the same way, each on its own.

set(heavy_patterns
    connectors/delta/checkpoint.cpp connectors/delta/statistics.cpp
    connectors/duckdb/driver.cpp connectors/duckdb/rows.cpp connectors/duckdb/stand_in.cpp
    connectors/formats/avro_format.cpp connectors/formats/batch_format.cpp
    connectors/formats/compression.cpp connectors/formats/orc_format.cpp
    connectors/formats/parquet_file.cpp connectors/formats/parquet_reader.cpp
    connectors/formats/parquet_writer.cpp
    connectors/rows/arrow_*.cpp connectors/rows/batch.cpp connectors/rows/workers.cpp
    connectors/stores/azure_*.cpp connectors/stores/s3_*.cpp
    copy/spool.cpp
    dataflow/run/file_sink.cpp dataflow/run/sinks.cpp dataflow/run/sources.cpp
    dataflow/run/staging.cpp dataflow/run/stored.cpp dataflow/sql/duckdb_engine.cpp)
file(GLOB heavy_sources CONFIGURE_DEPENDS ${heavy_patterns})

add_library(weir_heavy OBJECT ${heavy_sources})
set_target_properties(weir_heavy PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(weir_heavy PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(weir_heavy PRIVATE -fno-semantic-interposition)
target_link_libraries(weir_heavy PRIVATE weir_warnings Arrow::arrow_shared Parquet::parquet_shared
                      Azure::azure-identity Azure::azure-storage-blobs ${ADBC_LIBRARY} ${ORC_LIBRARY}
                      ${AWS_S3_LIBRARY} ${AWS_CORE_LIBRARY} ${AWS_CRT_LIBRARY})

# Each is a file that the build links, to be loaded by its soname.
function(weir_load_late program)
  add_library(weir_module MODULE)
  set_target_properties(weir_module PROPERTIES OUTPUT_NAME weir-data
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weir)
  target_link_libraries(weir_module PRIVATE weir_heavy)
  target_link_options(weir_module PRIVATE LINKER:-Bsymbolic-functions,--allow-shlib-undefined)

  list(TRANSFORM WEIR_LAYERS REPLACE "(.+)" "$<TARGET_FILE:weir_\\1>" OUTPUT_VARIABLE archives)
  set(stubs ${PROJECT_BINARY_DIR}/late_stubs.s)
  set(script ${PROJECT_SOURCE_DIR}/scripts/late_stubs.py)
  add_custom_command(OUTPUT ${stubs} DEPENDS ${script} ${archives} weir_module VERBATIM
    COMMAND python ${script} --output ${stubs} --nm ${CMAKE_NM} --objdump ${CMAKE_OBJDUMP}
            --callers ${archives} --libraries $<TARGET_FILE:weir_module> ${ARGN}
    COMMENT "Writing the stubs of what is loaded late")
  set_source_files_properties(${stubs} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xassembler")
  target_sources(${program} PRIVATE ${stubs})

  # The module calls back into the program, which must have all of that and show it.
  target_link_options(${program} PRIVATE LINKER:--as-needed LINKER:--export-dynamic-symbol=_ZN*4weir*
                      LINKER:--export-dynamic-symbol=_ZT*N4weir* LINKER:--export-dynamic-symbol=weir_*)
endfunction()
