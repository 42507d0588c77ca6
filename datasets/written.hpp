#pragma once

#include "datasets/bind.hpp"

namespace weir::datasets {

constexpr std::size_t most_files_described = 200;

// Where a sink's rows went, in the form that a run's history keeps.
Object describe_written(const Endpoint& sink, const std::vector<std::string>& files = {});
// The same with other files, of which it keeps the first few.
void set_written_files(Object& written, const std::vector<std::string>& files);
std::vector<std::string> written_files(const Value& written);

// The same place, as a source. If `file` is given, that alone.
Endpoint endpoint_written(const pipelines::Program& program, const Connections& connections,
                          const Value& written, const Path& file, Ticks now);

}  // namespace weir::datasets
