#pragma once

#include <azure/storage/blobs/blob_service_client.hpp>

namespace weir::connectors {

struct AzureAccount {
  Azure::Storage::Blobs::BlobServiceClient client;
  std::string url;        // With no SAS, and no / at the end.
  std::string container;  // If the address names one, as a SAS for one container does.
  std::string name;
  // At most one of these; with neither, the client's address has a SAS.
  std::shared_ptr<Azure::Storage::StorageSharedKeyCredential> key;
  std::shared_ptr<Azure::Core::Credentials::TokenCredential> identity;
};

// One for each address, so that its token is kept.
std::shared_ptr<const AzureAccount> azure_account(const std::string& address);

}  // namespace weir::connectors
