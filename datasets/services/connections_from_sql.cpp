#include <algorithm>
#include <map>

#include "connectors/stores/folder_store.hpp"
#include "datasets/services/connections.hpp"
#include "datasets/services/stand_ins.hpp"
#include "pipelines/program.hpp"

// What embedded T-SQL reaches by a database's name or a storage account's, and not by a linked
// service's.
namespace weir::datasets {

void Connections::for_each_service(const std::function<void(const Service&)>& visit) const {
  if (!shared_->factory) return;
  for (const pipelines::Definition& definition :
       shared_->factory->all(pipelines::Kind::LinkedService)) {
    try {
      const pipelines::Program program =
          link(*shared_->factory, config_, pipelines::Kind::LinkedService, definition.name);
      visit(ProgramResolver(program, now()).service({definition.name}));
    } catch (const Error&) {
      continue;
    }
  }
}

void Connections::surround(EmbeddedSettings& settings, const Path& own_file) const {
  // A database may outlast the connections that opened it.
  const auto self = std::make_shared<const Connections>(*this, redactor_);
  settings.find_database = [self, asking = settings, own_file](std::string_view name) {
    return self->database_named(name, asking, own_file);
  };
  settings.open_store = [self, stop = settings.stop](const std::string& name) {
    return self->store_of_account(name, stop);
  };
}

std::optional<Path> Connections::database_named(std::string_view name,
                                                const EmbeddedSettings& asking,
                                                const Path& own_file) const {
  std::map<Path, Service> found;
  for_each_service([&](const Service& service) {
    if (embedded_kind(service).name != "tsql") return;
    const Path file = std::filesystem::weakly_canonical(database_file(service));
    if (iequals(name, file.stem().string()) || iequals(name, service.name) ||
        iequals(name, database_name(service)))
      found.try_emplace(file, service);
  });
  // An item of the workspace comes before a connection whose database has its name.
  const auto is_item = [](const auto& entry) { return entry.second.properties.has("folder"); };
  if (std::ranges::any_of(found, is_item)) std::erase_if(found, std::not_fn(is_item));
  if (found.contains(std::filesystem::weakly_canonical(own_file))) return asking.file;
  if (found.empty()) return std::nullopt;
  if (found.size() > 1) {
    throw Error("InvalidConfiguration",
                cat("The database '", name, "' could be that of '", found.begin()->second.name,
                    "' or of '", found.rbegin()->second.name, "'."),
                "bind both linked services to one file");
  }

  // Opening it brings it to this version's format.
  const EmbeddedSettings other =
      prepared_database(found.begin()->second, asking.stop, asking.reporter);
  open_tsql(other, false);
  return other.file;
}

std::unique_ptr<Store> Connections::store_of_account(const std::string& name,
                                                     const std::stop_token& stop) const {
  std::optional<Service> chosen;
  for_each_service([&](const Service& service) {
    check_store(service);
    const bool is_better =
        !chosen || (config_.binding(service.name) && !config_.binding(chosen->name));
    if (account(service) == name && !iequals(service.type, "AzureFileStorage") && is_better)
      chosen = service;
  });
  return chosen ? store(*chosen, stop)
                : open_folder_store(state_ / "storage" / file_name_for(name));
}

}  // namespace weir::datasets
