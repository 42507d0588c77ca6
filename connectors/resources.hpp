#pragma once

#include <string>

#include "connectors/databases/database.hpp"
#include "core/properties.hpp"
#include "pipelines/program.hpp"

// Datasets and linked services with their parameters given and their expressions evaluated.
namespace weir::connectors {

struct Service {
  std::string name;
  std::string type;
  Properties properties;  // Its `typeProperties`.
  Value parameters;
  Path folder;  // Set for a file that is named directly, with no linked service.
};

struct Dataset {
  std::string name;
  std::string type;
  Properties properties;
  Service service;
};

// A Synapse workspace's own SQL pool has no definition, and is bound by its name like a service.
std::optional<Service> sql_pool(const Value& reference);

// `reference` is {"referenceName": …, "parameters": …}, evaluated already.
Service resolve_service(const pipelines::Program& program, const Properties& reference, Ticks now,
                        const Reporter& reporter);
Dataset resolve_dataset(const pipelines::Program& program, const Properties& reference, Ticks now,
                        const Reporter& reporter);

// Evaluates the @{linkedService().x} in a text from weir.yaml.
std::string interpolate_for(const Service& service, std::string_view text, Ticks now);

}  // namespace weir::connectors
