cmake_minimum_required(VERSION 3.29)
project(weir VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(Arrow CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(LibArchive REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(azure-identity-cpp CONFIG REQUIRED)
find_package(azure-storage-blobs-cpp CONFIG REQUIRED)
find_package(doctest CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_library(ADBC_LIBRARY adbc_driver_manager REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(ODBC_LIBRARY odbc REQUIRED)
find_library(ORC_LIBRARY orc REQUIRED)
find_library(ROARING_LIBRARY roaring REQUIRED)
find_library(SSH_LIBRARY ssh2 REQUIRED)
find_library(AWS_CORE_LIBRARY aws-cpp-sdk-core REQUIRED)
find_library(AWS_CRT_LIBRARY aws-crt-cpp REQUIRED)
find_library(AWS_S3_LIBRARY aws-cpp-sdk-s3 REQUIRED)

include(cmake/bridge.cmake)
include(cmake/layers.cmake)
include(cmake/late_loading.cmake)

# Lowest first: a folder may include only those before it. cmake/check_layers.cmake has further rules.
weir_layer(core Boost::headers ICU::uc ICU::i18n OpenSSL::Crypto SQLite3::SQLite3
           Threads::Threads nlohmann_json::nlohmann_json spdlog::spdlog)
weir_layer(expressions LibXml2::LibXml2)
weir_layer(tsql SQLite3::SQLite3 ICU::uc ICU::i18n LibXml2::LibXml2 OpenSSL::Crypto ZLIB::ZLIB)
weir_layer(connectors CURL::libcurl ICU::uc LibArchive::LibArchive LibXml2::LibXml2 SQLite3::SQLite3
           Boost::headers OpenSSL::SSL ${ODBC_LIBRARY} PostgreSQL::PostgreSQL ${SSH_LIBRARY}
           ${ROARING_LIBRARY} ZLIB::ZLIB weir_bridge ${CMAKE_DL_LIBS})
weir_layer(pipelines yaml-cpp::yaml-cpp)
weir_layer(triggers)
weir_layer(engine SQLite3::SQLite3 Boost::headers)
weir_layer(datasets)
weir_layer(spark)
set(carried spark/script dataflow/spark/script notebooks/java notebooks/weir_notebooks)
list(TRANSFORM carried APPEND /* OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE carried_files CONFIGURE_DEPENDS ${patterns})
weir_embed(weir_spark HEADER spark/installation.hpp FUNCTION weir::spark::carried_files
           ROOT ${PROJECT_SOURCE_DIR} FOLDERS ${carried} DEPENDS ${carried_files})
weir_layer(copy)
weir_layer(dataflow ICU::uc ICU::i18n LibXml2::LibXml2 OpenSSL::Crypto)
weir_layer(notebooks)
weir_layer(activities Boost::headers)
weir_layer(authoring)
file(GLOB_RECURSE kept_files CONFIGURE_DEPENDS schemas/* authoring/starter/*)
weir_embed(weir_authoring HEADER authoring/embedded.hpp FUNCTION weir::authoring::embedded_files
           ROOT ${PROJECT_SOURCE_DIR} FOLDERS schemas authoring/starter DEPENDS ${kept_files})
weir_layer(daemon)
include(cmake/monitor.cmake)
weir_layer(cli CLI11::CLI11 ${EDIT_LIBRARY})
set_property(SOURCE cli/arguments.cpp PROPERTY COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")

# GCC misreads the frames of Asio's coroutines.
set_property(SOURCE connectors/http/server.cpp
             PROPERTY COMPILE_OPTIONS -Wno-mismatched-new-delete -Wno-maybe-uninitialized)

add_executable(weir cli/main.cpp)
target_link_libraries(weir PRIVATE weir_cli weir_warnings)
# Most symbols are in these two, and the loader seeks each in every library that is named earlier.
target_link_options(weir PRIVATE LINKER:--push-state,--no-as-needed,-lc,-lstdc++,--pop-state)
weir_check_layers(weir)
# The sanitizers see more of one whole program.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  weir_load_late(weir $<TARGET_FILE:CURL::libcurl> $<TARGET_FILE:LibArchive::LibArchive>
                 $<TARGET_FILE:PostgreSQL::PostgreSQL> $<TARGET_FILE:OpenSSL::SSL> ${ODBC_LIBRARY}
                 ${SSH_LIBRARY} ${ROARING_LIBRARY} ${EDIT_LIBRARY})
else()
  target_link_libraries(weir PRIVATE weir_heavy)
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*.cpp)
list(FILTER test_sources EXCLUDE REGEX "/fuzzer\\.cpp$")
add_executable(weir_tests ${test_sources})
target_link_libraries(weir_tests PRIVATE weir_heavy weir_cli doctest::doctest rapidcheck)
target_compile_definitions(weir_tests PRIVATE WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(weir_tests PRIVATE -O0 -Wall -Wextra -Wno-missing-field-initializers)

# Links only in the preset `address`.
add_executable(weir_fuzz EXCLUDE_FROM_ALL tests/fuzz/fuzzer.cpp tests/fuzz/targets.cpp)
target_link_libraries(weir_fuzz PRIVATE weir_heavy weir_dataflow)
target_link_options(weir_fuzz PRIVATE -fsanitize=fuzzer)

include(cmake/package.cmake)
