#pragma once

#include "datasets/bind.hpp"
#include "datasets/layers.hpp"

// The parts of binding, a file for each kind of endpoint.
namespace weir::datasets {

// files.cpp
FileEndpoint bind_file_source(const Binder& binder, const Dataset& dataset,
                              const Properties& settings, Content content);
FileEndpoint bind_file_sink(const Binder& binder, const Dataset& dataset,
                            const Properties& settings, Content content);
FileEndpoint bind_file_place(const Dataset& dataset, const Properties& settings, Errand errand);
FileEndpoint bind_flow_files(const Dataset& dataset, FlowUse use);

// file_places.cpp
bool is_legacy(const Dataset& dataset);
FileLocation read_location(const Dataset& dataset);
// Each takes an activity's settings, or those of its source or sink. With a legacy dataset, those
// or the dataset may have what newer definitions keep in `storeSettings`.
Layers store_settings(const Dataset& dataset, const Properties& settings);
TimeWindow read_window(const Dataset& dataset, const Properties& settings);
FileFilter read_filter(const Dataset& dataset, const Properties& settings, bool is_recursive);

// tables.cpp
bool is_table(const Dataset& dataset);
TableEndpoint bind_table(const Binder& binder, const Dataset& dataset);
TableEndpoint bind_table_source(const Binder& binder, const Dataset& dataset,
                                const Properties& settings);
TableEndpoint bind_table_sink(const Binder& binder, const Dataset& dataset,
                              const Properties& settings);

// lakehouse.cpp
bool is_lakehouse_table(const Dataset& dataset);
DeltaEndpoint bind_lakehouse_table(const Binder& binder, const Dataset& dataset);
// With a query, it reads the lakehouse's SQL endpoint.
Place bind_lakehouse_source(const Binder& binder, const Dataset& dataset,
                            const Properties& settings);
DeltaEndpoint bind_lakehouse_sink(const Binder& binder, const Dataset& dataset,
                                  const Properties& settings);

// rest.cpp
RestEndpoint bind_rest_source(const Binder& binder, const Dataset& dataset,
                              const Properties& settings);
RestEndpoint bind_rest_sink(const Binder& binder, const Dataset& dataset,
                            const Properties& settings);
// `methods` has spaces between them, and the default first.
WebCall bind_call(const Binder& binder, const Service& service, const std::string& relative,
                  const Layers& settings, std::string_view methods);

}  // namespace weir::datasets
