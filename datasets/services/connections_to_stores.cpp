#include "connectors/stores/folder_store.hpp"
#include "datasets/services/connections.hpp"
#include "datasets/services/stand_ins.hpp"

namespace weir::datasets {
namespace {

constexpr std::string_view storage_types =
    "AzureBlobFS AzureBlobStorage AzureStorage AzureDataLakeStore AzureFileStorage FileServer "
    "AmazonS3 "
    "AmazonS3Compatible GoogleCloudStorage OracleCloudStorage Hdfs Sftp FtpServer Lakehouse";

// The blob and dfs endpoints of one account hold the same files.
std::string account_of(std::string address) {
  if (const std::size_t scheme = address.find("://"); scheme != address.npos) {
    address = address.substr(scheme + 3, address.find_first_of("/?", scheme + 3) - scheme - 3);
  }
  return lower(address.contains(".core.") ? address.substr(0, address.find('.')) : address);
}

}  // namespace

const StoreKind* Connections::store_kind(const Service& service) const {
  if (!config_.binding(service.name)) return nullptr;
  const StoreKind* kind = find_store_kind(kind_of(service));
  if (!kind) reject_binding(service, names_of(store_kinds()));
  return kind;
}

void Connections::check_store(const Service& service) const {
  const bool has_stand_in = !service.folder.empty() || is_one_of(service.type, storage_types);
  if (!store_kind(service) && !has_stand_in) needs_binding(service, "folder: data/files");
}

std::string Connections::account(const Service& service) const {
  return account_of(
      address_part(service, "url serviceEndpoint sasUri dataLakeStoreUri host", "AccountName"));
}

std::unique_ptr<Store> Connections::store(const Service& service,
                                          const std::stop_token& stop) const {
  return with_shortcuts(own_store(service, stop), shortcuts_of(service, stop, 0));
}

std::vector<Shortcut> Connections::shortcuts_of(const Service& service, const std::stop_token& stop,
                                                int depth) const {
  constexpr int deepest = 5;
  std::vector<Shortcut> shortcuts;
  for (const Value& entry : service.properties.value()["shortcuts"].array()) {
    const auto self = std::make_shared<const Connections>(*this, redactor_);
    const auto open_target = [self, name = entry["service"].string(), stop, depth] {
      if (depth == deepest)
        throw Error("InvalidDefinition",
                    cat("The shortcuts into '", name, "' lead to one another."));
      const auto program =
          link(*self->factory(), self->config(), pipelines::Kind::LinkedService, name);
      const Service target = ProgramResolver(program, self->now()).service({name});
      return with_shortcuts(self->own_store(target, stop),
                            self->shortcuts_of(target, stop, depth + 1));
    };
    shortcuts.push_back(
        {join_path({entry["path"].string()}), open_target, join_path({entry["target"].string()})});
  }
  return shortcuts;
}

std::unique_ptr<Store> Connections::own_store(const Service& service,
                                              const std::stop_token& stop) const {
  if (!service.folder.empty()) return open_folder_store(service.folder);
  check_store(service);

  if (const StoreKind* kind = store_kind(service)) {
    const pipelines::Binding& binding = *config_.binding(service.name);
    if (kind->is_local()) return kind->open(bound_path(service, binding, binding.target), stop);
    try {
      return kind->open(address_of(service), stop);
    } catch (const Error& error) {
      throw error.at(binding.where);
    }
  }

  std::string account = this->account(service);
  // A file share is apart from the account's blobs.
  if (!account.empty() && iequals(service.type, "AzureFileStorage"))
    account += "+" + service.properties.text("fileShare");
  return open_folder_store(state_ / "storage" /
                           (account.empty() ? key_by_name(service) : file_name_for(account)));
}

}  // namespace weir::datasets
