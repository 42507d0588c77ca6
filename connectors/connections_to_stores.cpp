#include "connectors/connections.hpp"
#include "connectors/stand_ins.hpp"
#include "connectors/stores/azure_store.hpp"
#include "connectors/stores/folder_store.hpp"

namespace weir::connectors {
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

void Connections::check_store(const Service& service) const {
  if (kind_of(service) != "azure") std::ignore = store(service);
}

std::string Connections::account(const Service& service) const {
  return account_of(
      address_part(service, "url serviceEndpoint sasUri dataLakeStoreUri host", "AccountName"));
}

std::unique_ptr<Store> Connections::store(const Service& service,
                                          const std::stop_token& stop) const {
  if (!service.folder.empty()) return open_folder_store(service.folder);
  if (const auto* binding = binding_of(service, "folder azure")) {
    if (binding->kind == "folder")
      return open_folder_store(bound_path(service, *binding, binding->target));
    try {
      return open_azure_store(address_of(service), stop);
    } catch (const Error& error) {
      throw error.at(binding->where);
    }
  }
  if (!is_one_of(service.type, storage_types)) needs_binding(service, "folder: data/files");
  std::string account = this->account(service);
  // A file share is apart from the account's blobs.
  if (!account.empty() && iequals(service.type, "AzureFileStorage"))
    account += "+" + service.properties.text("fileShare");
  return open_folder_store(state_ / "storage" /
                           (account.empty() ? key_by_name(service) : file_name_for(account)));
}

}  // namespace weir::connectors
